// The browser's copy of a mask: for each class, the tiles that hold anything, as the server's own bits.

import { TILE } from "./viewer.js";

export const ROW_BYTES = TILE / 8;

/** @typedef {{layer: string, value: boolean, runs: number[]}} Change Runs are flat: y, x, length, and so on. */

export class Mask {
  /** @param {number} width @param {number} height @param {string[]} layers */
  constructor(width, height, layers) {
    this.width = width;
    this.height = height;
    this.columns = Math.ceil(width / TILE);
    /** @type {Map<string, Map<number, Uint8Array>>} Keyed by row * columns + column. */
    this.layers = new Map(layers.map((key) => [key, new Map()]));
    /** @type {Set<number>} The cells changed since the overlay last looked. */
    this.dirty = new Set();
  }

  /** @param {string} layer @param {number} column @param {number} row @param {Uint8Array} bits */
  replace(layer, column, row, bits) {
    const cell = row * this.columns + column;
    this.layers.get(layer)?.set(cell, bits);
    this.dirty.add(cell);
  }

  /**
   * Returns the part of `change` that made a difference, whose opposite therefore undoes it exactly.
   * @param {Change} change
   * @returns {Change}
   */
  apply({ layer, value, runs }) {
    const tiles = this.layers.get(layer) ?? new Map();
    /** @type {number[]} */
    const changed = [];
    for (let i = 0; i < runs.length; i += 3) {
      const y = runs[i];
      const end = runs[i + 1] + runs[i + 2];
      for (let x = runs[i + 1]; x < end; x = (Math.floor(x / TILE) + 1) * TILE) {
        const column = Math.floor(x / TILE);
        const cell = Math.floor(y / TILE) * this.columns + column;
        if (!tiles.has(cell) && !value) continue;
        if (!tiles.has(cell)) tiles.set(cell, new Uint8Array(TILE * ROW_BYTES));
        if (fill(tiles.get(cell), y, x, Math.min(end, (column + 1) * TILE), value, changed)) this.dirty.add(cell);
      }
    }
    return { layer, value, runs: changed };
  }
}

/**
 * Set or clear one row's pixels within one tile, adding those that differed to `changed`.
 * @param {Uint8Array} bits @param {number} y @param {number} start @param {number} end
 * @param {boolean} value @param {number[]} changed
 */
function fill(bits, y, start, end, value, changed) {
  const row = (y % TILE) * ROW_BYTES;
  const wanted = value ? 255 : 0;
  let any = false;
  for (let x = start; x < end; ) {
    const index = row + ((x % TILE) >> 3);
    const wrong = bits[index] ^ wanted;
    const wholeByte = (x & 7) === 0 && x + 8 <= end && (wrong === 0 || wrong === 255);
    const flips = wrong & (wholeByte ? 255 : 128 >> (x & 7));
    const step = wholeByte ? 8 : 1;
    if (flips) {
      bits[index] ^= flips;
      any = true;
      const n = changed.length;
      if (n && changed[n - 3] === y && changed[n - 2] + changed[n - 1] === x) changed[n - 1] += step;
      else changed.push(y, x, step);
    }
    x += step;
  }
  return any;
}
