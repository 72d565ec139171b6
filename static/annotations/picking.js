// Telling damage from paint by colour: the magic wand and the smart brush. Images in, runs out.

import { area, both, bounds, either, grown, holes, minus, pieces, tidy } from "./runs.js";

// Grain and JPEG noise leave holes and specks of about this many pixels.
const GRAIN = 6;

/**
 * Squared. Hue counts for more than lightness, which varies with every bump in bare plaster.
 * @param {Uint8ClampedArray} data @param {number} at @param {ArrayLike<number>} colours @param {number} other
 */
function difference(data, at, colours, other) {
  const red = data[at] - colours[other];
  const green = data[at + 1] - colours[other + 1];
  const blue = data[at + 2] - colours[other + 2];
  return ((red + 2 * green + blue) / 4) ** 2 + 2 * (red - green) ** 2 + ((red + green) / 2 - blue) ** 2;
}

/** The pixels of `runs` that pass. @param {number[]} runs @param {number} width @param {(index: number) => boolean} passes */
function where(runs, width, passes) {
  const found = [];
  for (let i = 0; i < runs.length; i += 3) {
    const [y, end] = [runs[i], runs[i + 1] + runs[i + 2]];
    for (let x = runs[i + 1]; x < end; x++) {
      const start = x;
      while (x < end && passes(y * width + x)) x++;
      if (x > start) found.push(y, start, x - start);
    }
  }
  return found;
}

/** @param {number[]} runs @param {number} width @param {(index: number, x: number, y: number) => void} visit */
function eachPixel(runs, width, visit) {
  for (let i = 0; i < runs.length; i += 3) {
    for (let x = runs[i + 1]; x < runs[i + 1] + runs[i + 2]; x++) visit(runs[i] * width + x, x, runs[i]);
  }
}

/** @param {number[]} runs @param {number} most */
const withoutPinholes = (runs, most) => either(runs, tidy(holes(runs).filter((hole) => area(hole) <= most).flat()));

/**
 * Measures every pixel against the clicked one once, so that trying another tolerance is quick.
 * @param {ImageData} image @param {{x: number, y: number}} point
 * @returns {(tolerance: number, contiguous: boolean) => number[]}
 */
export function wand({ data, width, height }, point) {
  const [x, y] = [Math.min(width - 1, Math.floor(point.x)), Math.min(height - 1, Math.floor(point.y))];
  const frame = { left: 0, top: 0, right: width, bottom: height };
  // One pixel is noisy, but a plain mean beside a hairline would be the colour of the paint.
  const sums = [0, 0, 0, 0];
  eachPixel(grown([y, x, 1], 2, frame), width, (index) => {
    if (difference(data, 4 * index, data, 4 * (y * width + x)) > 20 ** 2) return;
    for (const channel of [0, 1, 2]) sums[channel] += data[4 * index + channel];
    sums[3]++;
  });
  const colour = Uint8ClampedArray.from(sums, (sum) => sum / sums[3]);
  const distances = new Uint8ClampedArray(width * height);
  for (let i = 0; i < distances.length; i++) distances[i] = Math.sqrt(difference(data, 4 * i, colour, 0));
  distances[y * width + x] = 0;
  const rows = Array.from({ length: height }, (_, row) => [row, 0, width]).flat();
  return (tolerance, contiguous) => {
    const alike = pieces(where(rows, width, (index) => distances[index] <= tolerance), true);
    if (!contiguous) return withoutPinholes(tidy(alike.filter((piece) => area(piece) > GRAIN).flat()), GRAIN);
    const clicked = alike.find((piece) => piece[0] <= y && piece[piece.length - 3] >= y && both(piece, [y, x, 1]).length);
    return withoutPinholes(clicked ?? [], 3 * GRAIN);
  };
}

/** The level that best parts a histogram in two, by Otsu's method. @param {Uint32Array} counts */
function parting(counts) {
  const total = counts.reduce((sum, count) => sum + count, 0);
  const moment = counts.reduce((sum, count, level) => sum + count * level, 0);
  let [best, merit, below, belowMoment] = [0, 0, 0, 0];
  counts.forEach((count, level) => {
    [below, belowMoment] = [below + count, belowMoment + count * level];
    const spread = (moment * below - belowMoment * total) ** 2 / (below * (total - below));
    if (below < total && spread > merit) [best, merit] = [level, spread];
  });
  return best;
}

const SAMPLES = 48;
// A colour is paint once this many samples share it: cracks and stray flakes cross the rim too, but in fewer.
const WITNESSES = 11;

/**
 * A rough stroke covers the damage, so its rim is paint. Damage is what that paint's colours do not explain.
 * @param {ImageData} image @param {number[]} stroke Tidy. @param {number} size The brush's.
 */
export function smartBrush({ data, width, height }, stroke, size) {
  const frame = { left: 0, top: 0, right: width, bottom: height };
  const rim = minus(grown(stroke, 2, frame), stroke);
  /** @type {{index: number, x: number, y: number}[]} */
  const samples = [];
  // An odd step, so as not to fall in with the rim's two sides or its rows.
  const every = Math.max(Math.round(size / 5), Math.ceil(area(rim) / 1500)) | 1;
  let seen = 0;
  eachPixel(rim, width, (index, x, y) => void (seen++ % every || samples.push({ index, x, y })));
  if (samples.length <= 2 * WITNESSES) return [];

  const box = bounds(stroke);
  const block = Math.max(4, Math.ceil(size / 4), Math.ceil(Math.sqrt(area(stroke) / 600)));
  /** @type {Map<number, number[]>} */
  const nearby = new Map();
  const least = new Float64Array(WITNESSES);
  /** @param {number} index @param {number} x @param {number} y */
  const strangeness = (index, x, y) => {
    const key = Math.floor((y - box.top + 2) / block) * width + Math.floor((x - box.left + 2) / block);
    let near = nearby.get(key);
    if (!near) {
      const ranked = samples.map((sample) => [(sample.x - x) ** 2 + (sample.y - y) ** 2, 4 * sample.index]);
      near = ranked.sort((a, b) => a[0] - b[0]).slice(0, SAMPLES).map(([, at]) => at);
      nearby.set(key, near);
    }
    least.fill(Infinity);
    for (const at of near) {
      const value = difference(data, 4 * index, data, at);
      let slot = WITNESSES;
      for (; slot > 0 && least[slot - 1] > value; slot--) least[slot] = least[slot - 1];
      least[slot] = value;
    }
    return Math.min(255, Math.round(Math.sqrt(least[WITNESSES - 1])));
  };

  const scores = new Uint8Array(width * height);
  eachPixel(stroke, width, (index, x, y) => void (scores[index] = strangeness(index, x, y)));
  // Otsu's method parts even plain paint in two, so the rim's own variety sets a floor.
  const variety = samples.map(({ index, x, y }) => strangeness(index, x, y)).sort((a, b) => a - b);
  const floor = Math.max(10, 1.5 * variety[variety.length >> 1]);
  /** @param {number[]} among */
  const standingOut = (among) => {
    const counts = new Uint32Array(256);
    eachPixel(among, width, (index) => void counts[scores[index]]++);
    const sure = Math.max(1.4 * floor, parting(counts));
    const faint = pieces(where(among, width, (index) => scores[index] > Math.max(floor, 0.6 * sure)), true);
    return faint.filter((piece) => area(where(piece, width, (index) => scores[index] > sure)) >= 3);
  };
  // A rough stroke also clips the next field of colour. That goes on outside along a broad front, as no crack does.
  const clipped = standingOut(stroke).filter((piece) => {
    const border = minus(grown(piece, 1, frame), piece);
    return area(both(border, rim)) > 0.2 * area(border);
  });
  const found = standingOut(minus(stroke, grown(tidy(clipped.flat()), 2, frame)));
  return withoutPinholes(tidy(found.flat()), 3 * GRAIN);
}
