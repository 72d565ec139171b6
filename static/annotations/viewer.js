// The deep-zoom viewer that the editor and the comparison share.

import { complain, findAll } from "../muralsite/dom.js";
import { download } from "./download.js";

export const TILE = 512;

/** @param {string} url */
export const fetchBitmap = async (url) => createImageBitmap(await (await download(url)).blob());

/** Not through an <img>, whose decoded pixels Chromium keeps for every tile ever seen. @param {any} job OpenSeadragon's. */
async function downloadTileStart(job) {
  try {
    const bitmap = await fetchBitmap(job.src);
    const context = Object.assign(document.createElement("canvas"), { width: bitmap.width, height: bitmap.height }).getContext("2d");
    context?.drawImage(bitmap, 0, 0);
    bitmap.close();
    job.finish(context, null, "context2d");
  } catch (error) {
    job.fail(String(error), null);
  }
}

/**
 * @param {HTMLElement} element Carries the mural's data-width, data-height and data-top-level.
 * @param {string} url Of its tile at level 0, column 0, row 0.
 */
export function tileSource({ dataset }, url) {
  const [width, height, top] = [dataset.width, dataset.height, dataset.topLevel].map(Number);
  const base = url.replace(/0\/0\/0\/$/, "");
  // OpenSeadragon counts levels up from the smallest; the server counts down from native resolution.
  return {
    width,
    height,
    tileSize: TILE,
    minLevel: 0,
    maxLevel: top,
    downloadTileStart,
    downloadTileAbort() {},
    /** @param {number} level @param {number} x @param {number} y */
    getTileUrl: (level, x, y) => `${base}${top - level}/${x}/${y}/`,
    /** @param {number} level @param {number} x @param {number} y */
    tileExists: (level, x, y) => x * TILE < width >> (top - level) && y * TILE < height >> (top - level),
  };
}

/** @param {HTMLElement} element */
export function createViewer(element) {
  const viewer = OpenSeadragon({
    element,
    drawer: "canvas",
    showNavigationControl: false,
    maxZoomPixelRatio: 48,
    minZoomImageRatio: 0.6,
    minPixelRatio: 0.9,
    visibilityRatio: 0.3,
    animationTime: 0.25,
    zoomPerScroll: 1.35,
    maxImageCacheCount: 50,
    tileRetryMax: 3,
    gestureSettingsMouse: { clickToZoom: false, dblClickToZoom: true },
  });
  // Its letter keys flip and turn the picture, which would leave every overlay behind.
  viewer.addHandler("canvas-key", (event) => {
    const { key, ctrlKey, metaKey } = /** @type {KeyboardEvent} */ (event.originalEvent);
    event.preventDefaultAction = ctrlKey || metaKey || !/^(Arrow|[-+=_0]$)/.test(key);
  });
  viewer.addOnceHandler("tile-load-failed", () => complain(gettext("Part of the picture could not be loaded.")));
  viewer.addOnceHandler("tile-loaded", () => element.removeAttribute("aria-busy"));
  let smooth = true;
  viewer.addHandler("viewport-change", () => {
    // Close up, show the photograph's own pixels rather than a blur of them.
    if (!viewer.world.getItemCount() || smooth === placement(viewer).scale < 3) return;
    smooth = !smooth;
    viewer.drawer.setImageSmoothingEnabled(smooth);
  });
  return viewer;
}

/**
 * Where the picture lies now: its pixel (x, y) is at (left + x * scale, top + y * scale) in the viewer.
 * @param {OpenSeadragon.Viewer} viewer
 */
export function placement(viewer) {
  const { x: left, y: top } = viewer.viewport.pixelFromPoint(new OpenSeadragon.Point(0, 0), true);
  const width = viewer.viewport.getZoom(true) * viewer.viewport.getContainerSize().x;
  return { left, top, scale: width / viewer.world.getItemAt(0).getContentSize().x };
}

/** The picture's point under a pointer. @param {OpenSeadragon.Viewer} viewer @param {{clientX: number, clientY: number}} event */
export function pointAt(viewer, { clientX, clientY }) {
  const { left, top, scale } = placement(viewer);
  const frame = viewer.element.getBoundingClientRect();
  return { x: (clientX - frame.left - left) / scale, y: (clientY - frame.top - top) / scale };
}

/** Keep each child of `layer` over the picture's point at its data-x and data-y. @param {OpenSeadragon.Viewer} viewer @param {HTMLElement} layer */
export function pinned(viewer, layer) {
  const place = () => {
    if (!viewer.world.getItemCount()) return;
    const { left, top, scale } = placement(viewer);
    for (const { dataset, style } of findAll(":scope > *", layer)) {
      style.translate = `${left + Number(dataset.x) * scale}px ${top + Number(dataset.y) * scale}px`;
    }
  };
  viewer.addHandler("update-viewport", place);
  return place;
}

/** Wire up the [data-zoom] buttons and the zoom readout. @param {OpenSeadragon.Viewer} viewer @param {Element} root */
export function zoomControls(viewer, root) {
  const { viewport } = viewer;
  /** @type {Record<string, () => void>} */
  const actions = {
    in: () => viewport.zoomBy(1.6).applyConstraints(),
    out: () => viewport.zoomBy(1 / 1.6).applyConstraints(),
    fit: () => viewport.goHome(),
    actual: () => viewport.zoomTo(viewer.world.getItemAt(0).imageToViewportZoom(1)),
  };
  for (const [name, action] of Object.entries(actions)) {
    root.querySelector(`[data-zoom=${name}]`)?.addEventListener("click", action);
  }
  const readout = root.querySelector("[data-zoom=actual]");
  viewer.addHandler("update-viewport", () => {
    const text = viewer.world.getItemCount() ? `${Math.round(placement(viewer).scale * 100)}%` : "";
    if (readout && readout.textContent !== text) readout.textContent = text;
  });
  return actions;
}
