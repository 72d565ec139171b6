// The browser's copy of a mask: for each class, the tiles that hold anything, as the server's own runs.

import { download } from "./download.js";
import { both, bounds, either, minus, overlap, scaled, tidy } from "./runs.js";
import { TILE } from "./viewer.js";

/** @typedef {import("./runs.js").Box} Box */
/** @typedef {{layer: string, value: boolean, runs: number[], origin?: "suggestion" | "earlier"}} Change */
/** @typedef {{layer: string, column: number, row: number, runs: Uint16Array}} Tile */

/** The layer of drawn lines, which is no class. */
export const LINES = "_lines";

/** @param {string} url Of a draft or a comparison, with a query. @returns {Promise<{version: number, tiles: Tile[]}>} */
export async function fetchTiles(url) {
  const buffer = await (await download(`${url}&packed`)).arrayBuffer();
  let end = 4 + new DataView(buffer).getUint32(0, true);
  const answer = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, end - 4)));
  for (const tile of answer.tiles) {
    tile.runs = new Uint16Array(buffer, end, tile.bits / 2);
    end += tile.bits;
  }
  return answer;
}

/** Append a tile's runs in the photograph's coordinates. @param {number[]} to @param {import("./runs.js").Runs} runs @param {number} left @param {number} top */
function gather(to, runs, left, top) {
  for (let i = 0; i < runs.length; i += 3) to.push(runs[i] + top, runs[i + 1] + left, runs[i + 2]);
}

export class Mask {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    /** @type {Box} */
    this.frame = { left: 0, top: 0, right: width, bottom: height };
    this.columns = Math.ceil(width / TILE);
    /** @type {Map<string, Map<number, Uint16Array>>} Keyed by row * columns + column. */
    this.layers = new Map();
    /** Counts the changes to any layer but the lines. */
    this.maskings = 0;
    /** @type {(box: Box) => void} */
    this.onChange = () => {};
  }

  /** @param {string} layer */
  tilesOf(layer) {
    const tiles = this.layers.get(layer) ?? new Map();
    this.layers.set(layer, tiles);
    return /** @type {Map<number, Uint16Array>} */ (tiles);
  }

  /** @param {Tile[]} tiles */
  replace(tiles) {
    for (const { layer, column, row, runs } of tiles) this.tilesOf(layer).set(row * this.columns + column, runs);
    if (tiles.some(({ layer }) => layer !== LINES)) this.maskings++;
    if (tiles.length) this.onChange(scaled(bounds(tiles.flatMap(({ column, row }) => [row, column, 1])), TILE));
  }

  /** Visit a layer's tiles that touch `box`. @param {string} layer @param {Box} box @param {(runs: Uint16Array, left: number, top: number) => void} visit */
  each(layer, box, visit) {
    const [tiles, cells] = [this.tilesOf(layer), scaled(overlap(box, this.frame), 1 / TILE)];
    for (let row = cells.top; row < cells.bottom; row++) {
      for (let column = cells.left; column < cells.right; column++) {
        const runs = tiles.get(row * this.columns + column);
        if (runs) visit(runs, column * TILE, row * TILE);
      }
    }
  }

  /** Tidy runs, out to the edges of the tiles that touch `box`. @param {string} layer @param {Box} box */
  around(layer, box) {
    /** @type {number[]} */
    const all = [];
    this.each(layer, box, (runs, left, top) => gather(all, runs, left, top));
    return tidy(all);
  }

  /**
   * Returns the part of `change` that made a difference, whose opposite therefore undoes it exactly.
   * @param {Change} change
   * @returns {Change}
   */
  apply(change) {
    const { layer, value, runs } = change;
    const tiles = this.tilesOf(layer);
    /** @type {number[]} */
    const changed = [];
    for (const [cell, part] of this.split(tidy(runs))) {
      const before = tiles.get(cell) ?? [];
      const flipped = (value ? minus : both)(part, before);
      if (!flipped.length) continue;
      tiles.set(cell, new Uint16Array((value ? either : minus)(before, flipped)));
      gather(changed, flipped, (cell % this.columns) * TILE, Math.floor(cell / this.columns) * TILE);
    }
    if (changed.length && layer !== LINES) this.maskings++;
    if (changed.length) this.onChange(bounds(changed));
    return { ...change, runs: changed };
  }

  /** @param {number[]} runs */
  split(runs) {
    /** @type {Map<number, number[]>} */
    const parts = new Map();
    for (let i = 0; i < runs.length; i += 3) {
      const y = runs[i];
      const end = runs[i + 1] + runs[i + 2];
      for (let x = runs[i + 1]; x < end; x += TILE - (x % TILE)) {
        const cell = Math.floor(y / TILE) * this.columns + Math.floor(x / TILE);
        if (!parts.has(cell)) parts.set(cell, []);
        parts.get(cell)?.push(y % TILE, x % TILE, Math.min(end - x, TILE - (x % TILE)));
      }
    }
    return parts;
  }
}

/** The changes that undo these. @param {Change[]} changes @returns {Change[]} */
export const reversed = (changes) => changes.toReversed().map((change) => ({ origin: "earlier", ...change, value: !change.value }));
