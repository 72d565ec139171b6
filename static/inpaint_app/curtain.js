// The original, and its restoration behind a curtain that stays put while both pan and zoom.

import { createViewer, placement, tileSource, zoomControls } from "../annotations/viewer.js";
import { find } from "../muralsite/dom.js";

const stage = find("#stage");
const handle = find("#curtain");
const viewer = createViewer(find("#viewer"));
zoomControls(viewer, stage);

let share = 0.5;
let shown = "";
let clipped = NaN;
/** @type {OpenSeadragon.TiledImage | undefined} */
let restored;

function clip() {
  if (!restored || !viewer.world.getItemCount()) return;
  const { left, scale } = placement(viewer);
  const size = restored.getContentSize();
  const x = Math.min(size.x, Math.max(-size.x / 2, (share * stage.clientWidth - left) / scale));
  // Setting a clip redraws, which would call this again for ever.
  if (x !== clipped) restored.setClip(new OpenSeadragon.Rect(x, -size.y, 2 * size.x, 3 * size.y));
  clipped = x;
}

/** @param {number} to */
function moveCurtain(to) {
  share = Math.min(1, Math.max(0, to));
  handle.style.left = `${share * 100}%`;
  handle.ariaValueNow = String(Math.round(share * 100));
  clip();
}

/** Show whichever version the page now names, keeping the view. */
function showVersion() {
  const url = find("#version").dataset.tiles ?? "";
  if (url === shown) return;
  shown = url;
  handle.hidden = !url;
  if (restored) viewer.world.removeItem(restored);
  restored = undefined;
  if (!url) return;
  viewer.addTiledImage({
    tileSource: tileSource(stage, url),
    success(event) {
      const { item } = /** @type {{item: OpenSeadragon.TiledImage}} */ (/** @type {unknown} */ (event));
      if (url !== shown) return viewer.world.removeItem(item);
      [restored, clipped] = [item, NaN];
      clip();
    },
  });
}

handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
handle.addEventListener("pointermove", ({ pointerId, clientX }) => {
  const frame = stage.getBoundingClientRect();
  if (handle.hasPointerCapture(pointerId)) moveCurtain((clientX - frame.left) / frame.width);
});
handle.addEventListener("keydown", (event) => {
  const to = { ArrowLeft: share - 0.05, ArrowRight: share + 0.05, Home: 0, End: 1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  moveCurtain(to);
});
viewer.addHandler("viewport-change", clip);
viewer.addHandler("after-resize", clip);
viewer.addOnceHandler("open", () => {
  showVersion();
  document.addEventListener("redrawn", showVersion);
});

function openWhenReady() {
  if (!("ready" in find("#version").dataset)) return document.addEventListener("redrawn", openWhenReady, { once: true });
  viewer.open({ tileSource: tileSource(stage, stage.dataset.tiles ?? "") });
}

openWhenReady();
