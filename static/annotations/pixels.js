// The photograph's own colours, from the tiles that the viewer has mostly fetched already.

import { both, filled, overlap, scaled, tidy } from "./runs.js";
import { mask, source } from "./studio.js";
import { fetchBitmap, TILE } from "./viewer.js";

/** @typedef {import("./runs.js").Box} Box */

const MOST_PIXELS = 4_200_000;

/** Part of the photograph, at native resolution unless that would be too much to work through at once. @param {Box} wanted */
export async function readPatch(wanted, most = MOST_PIXELS) {
  const size = (wanted.right - wanted.left) * (wanted.bottom - wanted.top);
  const level = Math.min(source.maxLevel, Math.max(0, Math.ceil(Math.log2(size / most) / 2)));
  const frame = { left: 0, top: 0, right: source.width >> level, bottom: source.height >> level };
  const box = overlap(scaled(wanted, 2 ** -level), frame);
  const [width, height] = [Math.max(1, box.right - box.left), Math.max(1, box.bottom - box.top)];
  const canvas = new OffscreenCanvas(width, height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  const cells = scaled(box, 1 / TILE);
  const drawn = [];
  for (let row = cells.top; row < cells.bottom; row++) {
    for (let column = cells.left; column < cells.right; column++) {
      drawn.push(
        fetchBitmap(source.getTileUrl(source.maxLevel - level, column, row)).then((bitmap) => {
          context.drawImage(bitmap, column * TILE - box.left, row * TILE - box.top);
          bitmap.close();
        }),
      );
    }
  }
  await Promise.all(drawn);
  const step = 2 ** level;
  return {
    image: context.getImageData(0, 0, width, height),
    step,
    /** From the photograph's coordinates to the image's. @param {{x: number, y: number}} point */
    inward: ({ x, y }) => ({ x: x / step - box.left, y: y / step - box.top }),
    /** From the image's runs to the photograph's. @param {number[]} runs */
    outward(runs) {
      const native = [];
      for (let i = 0; i < runs.length; i += 3) {
        const [y, x] = [(runs[i] + box.top) * step, (runs[i + 1] + box.left) * step];
        for (let line = 0; line < step; line++) native.push(y + line, x, runs[i + 2] * step);
      }
      return both(tidy(native), filled(overlap(wanted, mask.frame)));
    },
  };
}
