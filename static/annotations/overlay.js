// Draws a mask over the viewer from cached pictures, of which an edit repaints only the part that it touched.

import { enclosing, isEmpty, overlap, padded, scaled } from "./runs.js";
import { placement, TILE } from "./viewer.js";

/** @typedef {import("./runs.js").Box} Box */
/** @typedef {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} Context */
/** @typedef {{level: number, box: Box, stale?: Box, context?: OffscreenCanvasRenderingContext2D}} Picture Its boxes are in its level's pixels. */

// A megabyte each.
const MOST_PICTURES = 32;
const MARGIN = 2;
const EVERYWHERE = { left: 0, top: 0, right: 2 ** 24, bottom: 2 ** 24 };

/** @param {number} width @param {number} height */
const scratch = (width, height) =>
  /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d"));

export class Overlay {
  /** @param {HTMLCanvasElement} canvas @param {OpenSeadragon.Viewer} viewer @param {import("./mask.js").Mask} mask */
  constructor(canvas, viewer, mask) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.viewer = viewer;
    this.mask = mask;
    /** @type {[string, string][]} Layers and their colours, lowest first. */
    this.palette = [];
    this.outlined = false;
    /** @type {Map<string, Picture>} Least recently drawn first. */
    this.pictures = new Map();
    /** @type {Box | undefined} What the next frame must redraw. */
    this.due = undefined;
    this.spares = [scratch(1, 1), scratch(1, 1)];
    viewer.addHandler("update-viewport", () => this.draw(EVERYWHERE));
  }

  /** @param {import("./mask.js").Mask} mask @param {[string, string][]} palette @param {boolean} outlined */
  show(mask, palette, outlined) {
    if (mask === this.mask && String(palette) === String(this.palette) && outlined === this.outlined) return;
    Object.assign(this, { mask, palette, outlined });
    this.forgetAllBut(0);
    this.changed(EVERYWHERE);
  }

  /** @param {Box} box */
  changed(box) {
    for (const picture of this.pictures.values()) {
      const part = overlap(scaled(box, 2 ** -picture.level), picture.box);
      if (!isEmpty(part)) picture.stale = enclosing(part, picture.stale ?? part);
    }
    if (!this.due) {
      requestAnimationFrame(() => {
        this.draw(this.due ?? box);
        this.due = undefined;
      });
    }
    this.due = enclosing(box, this.due ?? box);
  }

  /** @param {Box} box On the photograph. */
  draw(box) {
    if (!this.viewer.world.getItemCount()) return;
    const { canvas, context } = this;
    const container = this.viewer.viewport.getContainerSize();
    const size = [container.x, container.y].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height, box] = [size[0], size[1], EVERYWHERE];
    const placed = placement(this.viewer);
    const [left, top, scale] = [placed.left, placed.top, placed.scale].map((value) => value * devicePixelRatio);
    const screen = { left: 0, top: 0, right: canvas.width, bottom: canvas.height };
    const line = Math.round(1.6 * devicePixelRatio);
    // A picture's pixel is up to two of the screen's, and an outline reaches a little further.
    const area = box === EVERYWHERE ? screen : overlap(padded(scaled(box, scale, left, top), 3 + line), screen);
    if (isEmpty(area)) return;
    context.resetTransform();
    context.save();
    clear(context, area);
    if (this.outlined) {
      const [solid, inner] = this.spares;
      for (const spare of this.spares) {
        if (spare.canvas.width !== size[0] || spare.canvas.height !== size[1]) [spare.canvas.width, spare.canvas.height] = size;
        spare.save();
        clear(spare, padded(area, line));
      }
      this.paint(solid, padded(area, line), left, top, scale);
      for (const [x, y] of [[line, 0], [-line, 0], [0, line], [0, -line]]) {
        inner.drawImage(solid.canvas, x, y);
        inner.globalCompositeOperation = "destination-in";
      }
      context.drawImage(solid.canvas, 0, 0);
      context.globalCompositeOperation = "destination-out";
      context.drawImage(inner.canvas, 0, 0);
      for (const spare of this.spares) spare.restore();
    } else {
      this.paint(context, area, left, top, scale);
    }
    context.restore();
    context.setTransform(scale, 0, 0, scale, left, top);
  }

  /** @param {Context} context @param {Box} area On the screen. @param {number} left @param {number} top @param {number} scale */
  paint(context, area, left, top, scale) {
    // Never finer than the screen, where dropping pixels could hide a hairline crack.
    const level = Math.max(0, Math.ceil(-Math.log2(scale) - 1e-6));
    const step = TILE * 2 ** level * scale;
    const cells = overlap(scaled(area, 1 / step, -left / step, -top / step), scaled(this.mask.frame, 2 ** -level / TILE));
    for (let row = cells.top; row < cells.bottom; row++) {
      for (let column = cells.left; column < cells.right; column++) {
        const picture = this.picture(level, column, row).context?.canvas;
        if (!picture) continue;
        // Placed exactly, but cut on whole device pixels. Its softened edge falls in the margin, so there is no seam.
        const [x, y, pixel] = [left + column * step, top + row * step, step / TILE];
        context.save();
        confine(context, { left: Math.round(x), top: Math.round(y), right: Math.round(x + step), bottom: Math.round(y + step) });
        context.drawImage(picture, x - MARGIN * pixel, y - MARGIN * pixel, picture.width * pixel, picture.height * pixel);
        context.restore();
      }
    }
    const inView = (Math.ceil(this.canvas.width / step) + 1) * (Math.ceil(this.canvas.height / step) + 1);
    this.forgetAllBut(Math.max(MOST_PICTURES, inView));
  }

  /** @param {number} count */
  forgetAllBut(count) {
    for (const [key, { context }] of this.pictures) {
      if (this.pictures.size <= count) return;
      // Frees its pixels now, and not whenever garbage is next collected.
      if (context) context.canvas.width = 0;
      this.pictures.delete(key);
    }
  }

  /** @param {number} level @param {number} column @param {number} row */
  picture(level, column, row) {
    const key = `${level}/${column}/${row}`;
    const box = scaled({ left: column, top: row, right: column + 1, bottom: row + 1 }, TILE);
    /** @type {Picture} */
    const picture = this.pictures.get(key) ?? { level, box, stale: box };
    this.pictures.delete(key);
    this.pictures.set(key, picture);
    if (picture.stale) this.render(picture, picture.stale);
    picture.stale = undefined;
    return picture;
  }

  /** A pixel of the picture is coloured if any that it stands for is masked. @param {Picture} picture @param {Box} part */
  render(picture, part) {
    const { level } = picture;
    const [width, height] = [part.right - part.left, part.bottom - part.top];
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (const [layer, hex] of this.palette) {
      const rgb = Number.parseInt(hex.slice(1), 16);
      const [colour] = new Uint32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, 255).buffer);
      this.mask.each(layer, scaled(part, 2 ** level), (runs, left, top) => {
        picture.context ??= scratch(TILE + 2 * MARGIN, TILE + 2 * MARGIN);
        for (let i = 0; i < runs.length; i += 3) {
          const y = ((top + runs[i]) >> level) - part.top;
          if (y < 0 || y >= height) continue;
          const start = Math.max(0, ((left + runs[i + 1]) >> level) - part.left);
          const last = Math.min(width - 1, ((left + runs[i + 1] + runs[i + 2] - 1) >> level) - part.left);
          for (let x = start; x <= last; x++) pixels[y * width + x] = colour;
        }
      });
    }
    picture.context?.putImageData(image, MARGIN + part.left - picture.box.left, MARGIN + part.top - picture.box.top);
  }
}

/** @param {Context} context @param {Box} box */
function confine(context, { left, top, right, bottom }) {
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
}

/** Empty `box`, and draw only there from now on. @param {Context} context @param {Box} box */
function clear(context, box) {
  confine(context, box);
  context.clearRect(box.left, box.top, box.right - box.left, box.bottom - box.top);
  context.imageSmoothingEnabled = false;
}
