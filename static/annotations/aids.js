// Aids to seeing, none of which touches the mask: navigator, scale bar, tone, other photographs, comment pins.

import { find, findAll } from "../muralsite/dom.js";
import { control, events, source, stage, view, viewer } from "./studio.js";
import { pinned, placement, tileSource } from "./viewer.js";

const navigator = find("#navigator");

/** @param {number} x @param {number} y */
const panTo = (x, y, immediately = false) =>
  viewer.viewport.panTo(new OpenSeadragon.Point(x / source.width, y / source.width), immediately);

function showPlace() {
  if (!viewer.world.getItemCount()) return;
  const { left, top, right, bottom } = view();
  const { width, height } = source;
  const gaps = [top / height, 1 - right / width, 1 - bottom / height, left / width];
  find("i", HTMLElement, navigator).style.inset = gaps.map((gap) => `${100 * gap}%`).join(" ");
  navigator.hidden = gaps.every((gap) => gap < 0.01);

  const perCm = Number(find("#facts").dataset.scale);
  const unit = placement(viewer).scale * (perCm || 1);
  const power = 10 ** Math.floor(Math.log10(140 / unit));
  const length = ([5, 2].find((step) => step * power * unit <= 140) ?? 1) * power;
  const [number, name] = !perCm ? [length, "px"] : length >= 100 ? [length / 100, "m"] : length < 1 ? [length * 10, "mm"] : [length, "cm"];
  find("#scale-bar").style.width = `${length * unit}px`;
  find("#scale-bar").textContent = `${number.toLocaleString()} ${name}`;
}

/** @param {PointerEvent} event */
function steer({ clientX, clientY, buttons, pointerId }) {
  if (!buttons) return;
  navigator.setPointerCapture(pointerId);
  const { left, top, width, height } = navigator.getBoundingClientRect();
  panTo(((clientX - left) / width) * source.width, ((clientY - top) / height) * source.height, true).applyConstraints(true);
}

/** @type {Map<string, Promise<OpenSeadragon.TiledImage>>} By the address of their tiles. */
const references = new Map();

function showSettings() {
  const [brightness, contrast] = [control("brightness").value, control("contrast").value];
  stage.style.setProperty("--tone", brightness === "1" && contrast === "1" ? "none" : `brightness(${brightness}) contrast(${contrast})`);
  for (const slider of findAll("[data-reference]")) {
    const [url, opacity] = [slider.dataset.reference ?? "", Number(/** @type {HTMLInputElement} */ (slider).value)];
    if (opacity && !references.has(url)) {
      const tiles = { ...tileSource(stage, url), hasTransparency: () => true };
      /** @type {Promise<any>} */
      const added = new Promise((success) => viewer.addTiledImage({ tileSource: tiles, opacity, success }));
      references.set(url, added.then(({ item }) => item));
    }
    references.get(url)?.then((item) => item.setOpacity(opacity));
  }
}

const placePins = pinned(viewer, find("#pins"));

function showComments() {
  const pins = findAll("#comments [data-x]:not([data-resolved])").map((comment) => {
    const pin = Object.assign(document.createElement("button"), { className: "pin", textContent: comment.dataset.number });
    Object.assign(pin.dataset, { x: Number(comment.dataset.x) + 0.5, y: Number(comment.dataset.y) + 0.5 });
    pin.title = find("p", HTMLElement, comment).textContent ?? "";
    pin.addEventListener("click", () => {
      find("#comments-section", HTMLDetailsElement).open = true;
      find("button", HTMLElement, comment).focus();
    });
    return pin;
  });
  find("#pins").replaceChildren(...pins);
  placePins();
}

document.addEventListener("click", ({ target }) => {
  const spot = target instanceof HTMLElement && target.matches("#comments .pin") && target.closest("li")?.dataset;
  if (!spot) return;
  const actual = viewer.world.getItemAt(0).imageToViewportZoom(1);
  panTo(Number(spot.x), Number(spot.y)).zoomTo(Math.max(actual, viewer.viewport.getZoom()));
});
find("#reset-tone").addEventListener("click", () => {
  control("brightness").value = control("contrast").value = "1";
  showSettings();
});
navigator.addEventListener("pointerdown", steer);
navigator.addEventListener("pointermove", steer);
viewer.addHandler("update-viewport", showPlace);
events.addEventListener("setting", showSettings);
document.addEventListener("redrawn", () => {
  showComments();
  showPlace();
});
showComments();
