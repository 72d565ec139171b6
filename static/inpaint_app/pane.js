// One deep-zoom picture, with another over it and an outline over both.

import { createViewer, placement, tileSource } from "../annotations/viewer.js";
import { find } from "../muralsite/dom.js";

const stage = find("#stage");
// The public may be given the mural only from a coarser level up. Boxes are still in the photograph's own pixels.
const finest = Number(stage.dataset.finest);
const [width, height] = [stage.dataset.width, stage.dataset.height].map((side) => Number(side) >> finest);
const top = Number(stage.dataset.topLevel);
const unit = width * 2 ** finest;

/** @param {string} url @param {boolean} clear */
function source(url, clear) {
  const dataset = { width: String(width), height: String(height), topLevel: String(top - finest) };
  return {
    ...tileSource(/** @type {HTMLElement} */ (/** @type {unknown} */ ({ dataset })), url),
    /** @param {number} level @param {number} x @param {number} y */
    getTileUrl: (level, x, y) => url.replace(/0\/0\/0\/$/, `${top - level}/${x}/${y}/`),
    hasTransparency: () => clear,
  };
}

export class Pane {
  /** @type {string[]} From the bottom: the first picture, the second, and the outline. */
  #urls = ["", "", ""];
  /** @type {(OpenSeadragon.TiledImage | undefined)[]} */
  #items = [];
  #curtain = 0;
  #opacity = 1;
  #clipped = NaN;
  /** @type {number[] | undefined} */
  #marked;

  /** @param {HTMLElement} element @param {() => void} onReady Called when it first has a picture. */
  constructor(element, onReady) {
    this.element = element;
    this.viewer = createViewer(find(".glass", HTMLElement, element));
    this.viewer.world.addOnceHandler("add-item", () => setTimeout(onReady));
    for (const name of /** @type {const} */ (["viewport-change", "after-resize"])) this.viewer.addHandler(name, () => this.#place());
  }

  get ready() {
    return this.viewer.world.getItemCount() > 0;
  }

  /** @param {string[]} urls @param {number} curtain The share of the width that hides the second. @param {number} opacity */
  show(urls, curtain = 0, opacity = 1) {
    [this.#curtain, this.#opacity] = [curtain, opacity];
    urls.forEach((url, slot) => url !== this.#urls[slot] && this.#load(slot, url));
    this.#place();
  }

  /** @param {number} slot @param {string} url */
  #load(slot, url) {
    this.#urls[slot] = url;
    if (!url) return this.#put(slot, undefined);
    this.viewer.addTiledImage({
      tileSource: source(url, slot === 2),
      success: (event) => {
        const { item } = /** @type {{item: OpenSeadragon.TiledImage}} */ (/** @type {unknown} */ (event));
        if (url === this.#urls[slot]) this.#put(slot, item);
        else this.viewer.world.removeItem(item);
      },
    });
  }

  /** The old one goes only now, so that the view is never empty and stays where it is. @param {number} slot @param {OpenSeadragon.TiledImage | undefined} item */
  #put(slot, item) {
    const { world } = this.viewer;
    const old = this.#items[slot];
    this.#items[slot] = item;
    if (old) world.removeItem(old);
    for (const each of this.#items) if (each) world.setItemIndex(each, world.getItemCount() - 1);
    this.#clipped = NaN;
    this.#place();
  }

  /** Frame a loss, or with nothing, stop. @param {number[]} [box] */
  mark(box) {
    this.#marked = box;
    this.#place();
  }

  #place() {
    if (!this.ready) return;
    const { left, top, scale } = placement(this.viewer);
    // OpenSeadragon leaves its second canvas smoothing, which would blur one pane and not the next.
    const { context, sketchContext } = /** @type {any} */ (this.viewer.drawer);
    if (sketchContext) sketchContext.imageSmoothingEnabled = context.imageSmoothingEnabled;
    const marker = find(".marker", HTMLElement, this.element);
    marker.hidden = !this.#marked;
    if (this.#marked) {
      const [x, y, across, down] = this.#marked.map((value) => (value * scale) / 2 ** finest);
      Object.assign(marker.style, { left: `${left + x}px`, top: `${top + y}px`, width: `${across}px`, height: `${down}px` });
    }
    const over = this.#items[1];
    if (!over) return;
    over.setOpacity(this.#opacity);
    const x = Math.min(width, Math.max(0, (this.#curtain * this.element.clientWidth - left) / scale));
    // Setting a clip redraws, which would call this again for ever. It stays inside the picture, since Fit takes it in.
    if (x !== this.#clipped) over.setClip(new OpenSeadragon.Rect(x, 0, width - x, height));
    this.#clipped = x;
  }

  /** What is in view, or about to be: left, top, width and height on the photograph. */
  get box() {
    const { x, y, width, height } = this.viewer.viewport.getBounds();
    return [x, y, width, height].map((value) => value * unit);
  }

  /** @param {number[]} box */
  go(box, atOnce = true) {
    const [x, y, width, height] = box.map((value) => value / unit);
    this.viewer.viewport.fitBounds(new OpenSeadragon.Rect(x, y, width, height), atOnce);
  }

  /** Show just what another pane shows at this instant. @param {Pane} leader */
  follow({ viewer: { viewport } }) {
    this.viewer.viewport.zoomTo(viewport.getZoom(true), undefined, true).panTo(viewport.getCenter(true), true);
  }

  /** The photograph's point at a place in this pane. @param {OpenSeadragon.Point} position */
  pointAt(position) {
    return this.viewer.viewport.pointFromPixel(position).times(unit);
  }
}
