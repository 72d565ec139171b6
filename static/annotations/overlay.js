// Draws the mask over the viewer, from small cached pictures of its tiles.

import { ROW_BYTES } from "./mask.js";
import { placement, TILE } from "./viewer.js";

export class Overlay {
  /**
   * @param {HTMLCanvasElement} canvas @param {OpenSeadragon.Viewer} viewer
   * @param {import("./mask.js").Mask} mask @param {Map<string, string>} colours
   */
  constructor(canvas, viewer, mask, colours) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.viewer = viewer;
    this.mask = mask;
    this.colours = colours;
    /** @type {Map<number, OffscreenCanvas | null>} Those in view, all at `this.level`. */
    this.pictures = new Map();
    this.level = 0;
    /** Draws the stroke in progress, in the picture's coordinates. @type {(() => void) | undefined} */
    this.onDrawn = undefined;
    viewer.addHandler("update-viewport", () => this.draw());
  }

  draw() {
    if (!this.viewer.world.getItemCount()) return;
    const { canvas, context, mask } = this;
    const size = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const placed = placement(this.viewer);
    const [left, top, scale] = [placed.left, placed.top, placed.scale].map((value) => value * devicePixelRatio);
    // Never finer than the screen, where dropping pixels could hide a hairline crack.
    const level = Math.min(9, Math.max(0, Math.ceil(-Math.log2(scale) - 1e-6)));
    const known = level === this.level ? this.pictures : new Map();
    [this.level, this.pictures] = [level, new Map()];

    context.resetTransform();
    context.globalCompositeOperation = "source-over";
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.imageSmoothingEnabled = false;
    const step = TILE * scale;
    const columns = Math.min(mask.columns, Math.ceil((canvas.width - left) / step));
    const rows = Math.min(Math.ceil(mask.height / TILE), Math.ceil((canvas.height - top) / step));
    for (let row = Math.max(0, Math.floor(-top / step)); row < rows; row++) {
      for (let column = Math.max(0, Math.floor(-left / step)); column < columns; column++) {
        const cell = row * mask.columns + column;
        const picture = known.has(cell) && !mask.dirty.has(cell) ? known.get(cell) : this.render(cell);
        this.pictures.set(cell, picture);
        // Edges on whole device pixels, or neighbouring tiles would show a seam.
        const [x, right] = [column, column + 1].map((edge) => Math.round(left + edge * step));
        const [y, bottom] = [row, row + 1].map((edge) => Math.round(top + edge * step));
        if (picture) context.drawImage(picture, x, y, right - x, bottom - y);
      }
    }
    mask.dirty.clear();
    context.setTransform(scale, 0, 0, scale, left, top);
    this.onDrawn?.();
  }

  /** A pixel of the picture is coloured if any that it stands for is masked. @param {number} cell */
  render(cell) {
    const { level } = this;
    const side = TILE >> level;
    let image;
    for (const [key, tiles] of this.mask.layers) {
      const bits = tiles.get(cell);
      if (!bits) continue;
      image ??= new ImageData(side, side);
      const pixels = new Uint32Array(image.data.buffer);
      const rgb = Number.parseInt((this.colours.get(key) ?? "#ffffff").slice(1), 16);
      const [colour] = new Uint32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, 255).buffer);
      const words = new Uint32Array(bits.buffer);
      for (let word = 0; word < words.length; word++) {
        if (!words[word]) continue;
        for (let index = word * 4; index < word * 4 + 4; index++) {
          const line = (Math.floor(index / ROW_BYTES) >> level) * side;
          const x = (index % ROW_BYTES) * 8;
          for (let bit = 0; bit < 8 && bits[index]; bit++) {
            if (bits[index] & (128 >> bit)) pixels[line + ((x + bit) >> level)] = colour;
          }
        }
      }
    }
    if (!image) return null;
    const picture = new OffscreenCanvas(side, side);
    picture.getContext("2d")?.putImageData(image, 0, 0);
    return picture;
  }
}
