// The suggestions on show: the proposal, less whatever is rejected or already masked. Strokes are drawn with them.

import { LINES, Mask } from "../annotations/mask.js";
import { Overlay } from "../annotations/overlay.js";
import { area, both, bounds, either, filled, minus, overlap, padded, pieces, scaled } from "../annotations/runs.js";
import { mask, source, viewer } from "../annotations/studio.js";
import { TILE } from "../annotations/viewer.js";
import { find } from "../muralsite/dom.js";

/** @typedef {import("../annotations/runs.js").Box} Box */

export const KINDS = ["peeling", "wrinkle", "crack", "mould"];
export const [REJECTED, DAMAGE, INTACT] = ["@rejected", "@damage", "@intact"];

const blank = () => new Mask(source.width, source.height);
export const [marks, shown] = [blank(), blank()];
let proposed = blank();
/** Made when first wanted, since it redraws at every move of the view. @type {Overlay | undefined} */
let overlay;

/** @param {[string, string][]} palette @param {boolean} outlined */
export function draw(palette, outlined) {
  overlay ??= new Overlay(find("#proposal", HTMLCanvasElement), viewer, shown);
  overlay.show(shown, palette, outlined);
}

/** @param {import("../annotations/mask.js").Tile[]} tiles */
export function propose(tiles) {
  proposed = blank();
  proposed.replace(tiles);
  revise(mask.frame);
}

/** Work out again what is shown in the tiles that touch `box`. @param {Box} box */
export function revise(box) {
  const cells = scaled(overlap(box, mask.frame), 1 / TILE);
  const settled = [marks.tilesOf(REJECTED), ...[...mask.layers].filter(([layer]) => layer !== LINES).map(([, tiles]) => tiles)];
  for (let row = cells.top; row < cells.bottom; row++) {
    for (let column = cells.left; column < cells.right; column++) {
      const cell = row * mask.columns + column;
      const show = (/** @type {string} */ layer, /** @type {Uint16Array | undefined} */ runs) =>
        runs?.length ? shown.tilesOf(layer).set(cell, runs) : shown.tilesOf(layer).delete(cell);
      for (const kind of KINDS) {
        let runs = proposed.tilesOf(kind).get(cell);
        for (const taken of settled.map((tiles) => tiles.get(cell))) if (runs && taken) runs = new Uint16Array(minus(runs, taken));
        show(kind, runs);
      }
      for (const stroke of [DAMAGE, INTACT]) show(stroke, marks.tilesOf(stroke).get(cell));
    }
  }
  overlay?.changed(box);
}

/** @param {Mask} from @param {string[]} layers */
export const areaOf = (from, layers) =>
  layers.flatMap((layer) => [...from.tilesOf(layer).values()]).reduce((sum, runs) => sum + area(runs), 0);

/** The suggestions of every kind in the tiles that touch `box`. @param {Box} box */
export const around = (box) => KINDS.map((kind) => shown.around(kind, box)).reduce(either);

/** The whole suggestion under a point or, failing that, one within `reach`. @param {{x: number, y: number}} point @param {number} reach */
export function pieceAt({ x, y }, reach) {
  const spot = scaled({ left: x, top: y, right: x + 1e-6, bottom: y + 1e-6 });
  const near = around(padded(spot, reach));
  const hits = [0, reach >> 1, reach].map((by) => both(near, filled(overlap(padded(spot, by), mask.frame))));
  const seed = hits.find((runs) => runs.length)?.slice(0, 3);
  if (!seed) return [];
  // It may run on into other tiles, so the search widens until it stops growing.
  for (let piece = seed; ; ) {
    const larger = pieces(around(padded(bounds(piece), 1)), true).find((each) => both(each, seed).length) ?? piece;
    if (area(larger) === area(piece)) return piece;
    piece = larger;
  }
}
