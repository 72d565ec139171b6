// Sets of pixels as flat runs: y, x, length, and so on. Tidy runs are sorted, and neither overlap nor touch.

/** @typedef {number[] | Uint16Array} Runs */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box Right and bottom lie just outside. */

// Wider than any photograph, so that one number places a pixel and rows never join.
const STRIDE = 2 ** 24;

/** @param {number[]} runs @param {number} start @param {number} end */
const add = (runs, start, end) => runs.push(Math.floor(start / STRIDE), start % STRIDE, end - start);

/** @param {Runs} runs In any order, with no negative place. */
export function tidy(runs) {
  const count = runs.length / 3;
  const [starts, ends] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 0; i < count; i++) {
    starts[i] = runs[3 * i] * STRIDE + runs[3 * i + 1];
    ends[i] = starts[i] + runs[3 * i + 2];
  }
  starts.sort();
  ends.sort();
  /** @type {number[]} */
  const merged = [];
  for (let i = 0, first = 0; i < count; i++) {
    if (i + 1 < count && starts[i + 1] <= ends[i]) continue;
    add(merged, starts[first], ends[i]);
    first = i + 1;
  }
  return merged;
}

/** Even numbers are starts and odd ones ends. @param {Runs} runs @param {number} number */
function edge(runs, number) {
  const i = 3 * (number >> 1);
  return i < runs.length ? runs[i] * STRIDE + runs[i + 1] + (number & 1) * runs[i + 2] : Infinity;
}

/** @param {(inFirst: number, inSecond: number) => number} keep @returns {(a: Runs, b: Runs) => number[]} On tidy runs. */
const combining = (keep) => (a, b) => {
  /** @type {number[]} */
  const runs = [];
  for (let i = 0, j = 0, start = -1; ; ) {
    const p = edge(a, i);
    const q = edge(b, j);
    const at = Math.min(p, q);
    if (at === Infinity) return runs;
    if (p === at) i++;
    if (q === at) j++;
    if (keep(i & 1, j & 1)) {
      if (start < 0) start = at;
    } else if (start >= 0) {
      add(runs, start, at);
      start = -1;
    }
  }
};
export const either = combining((a, b) => a | b);
export const both = combining((a, b) => a & b);
export const minus = combining((a, b) => a & ~b);

/** @param {Box} box */
export function filled({ left, top, right, bottom }) {
  const runs = [];
  for (let y = top; y < bottom && left < right; y++) runs.push(y, left, right - left);
  return runs;
}

/** @param {Runs} runs @returns {Box} */
export function bounds(runs) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (let i = 0; i < runs.length; i += 3) {
    box.top = Math.min(box.top, runs[i]);
    box.bottom = Math.max(box.bottom, runs[i] + 1);
    box.left = Math.min(box.left, runs[i + 1]);
    box.right = Math.max(box.right, runs[i + 1] + runs[i + 2]);
  }
  return box;
}

/** @param {(a: number, b: number) => number} low @param {typeof low} high @returns {(a: Box, b: Box) => Box} */
const boxing = (low, high) => (a, b) => ({
  left: low(a.left, b.left),
  top: low(a.top, b.top),
  right: high(a.right, b.right),
  bottom: high(a.bottom, b.bottom),
});
export const overlap = boxing(Math.max, Math.min);
export const enclosing = boxing(Math.min, Math.max);
/** @param {Box} box */
export const isEmpty = (box) => box.left >= box.right || box.top >= box.bottom;
/** @param {Box} box @param {number} by @returns {Box} */
export const padded = ({ left, top, right, bottom }, by) => ({ left: left - by, top: top - by, right: right + by, bottom: bottom + by });

/** The whole pixels that `box` touches once it is scaled and then moved. @param {Box} box @returns {Box} */
export const scaled = (box, factor = 1, x = 0, y = 0) => ({
  left: Math.floor(box.left * factor + x),
  top: Math.floor(box.top * factor + y),
  right: Math.ceil(box.right * factor + x),
  bottom: Math.ceil(box.bottom * factor + y),
});

/** @param {Runs} runs */
export function area(runs) {
  let sum = 0;
  for (let i = 2; i < runs.length; i += 3) sum += runs[i];
  return sum;
}

/** Every pixel of `frame` whose centre is within `radius` of one in the tidy `runs`. @param {Runs} runs @param {number} radius @param {Box} frame */
export function grown(runs, radius, frame) {
  /** @type {number[]} */
  let result = [];
  for (let dy = -radius; dy <= radius; dy++) {
    const reach = Math.floor(Math.sqrt(radius ** 2 - dy ** 2));
    const shifted = [];
    for (let i = 0; i < runs.length; i += 3) {
      const y = runs[i] + dy;
      const start = Math.max(frame.left, runs[i + 1] - reach);
      const end = Math.min(frame.right, runs[i + 1] + runs[i + 2] + reach);
      if (y >= frame.top && y < frame.bottom && start < end) shifted.push(y, start, end - start);
    }
    result = either(result, tidy(shifted));
  }
  return result;
}

/** The connected parts of tidy runs. @param {Runs} runs @param {boolean} byCorners Whether diagonal neighbours join. */
export function pieces(runs, byCorners) {
  const parent = Int32Array.from({ length: runs.length / 3 }, (_, i) => i);
  const root = (/** @type {number} */ i) => {
    while (parent[i] !== i) i = parent[i] = parent[parent[i]];
    return i;
  };
  const slack = Number(byCorners);
  for (let i = 0, above = 0; i < parent.length; i++) {
    const start = edge(runs, 2 * i) - STRIDE - slack;
    const end = edge(runs, 2 * i + 1) - STRIDE + slack;
    while (edge(runs, 2 * above + 1) <= start) above++;
    for (let j = above; edge(runs, 2 * j) < end; j++) parent[root(i)] = root(j);
  }
  /** @type {Map<number, number[]>} */
  const parts = new Map();
  for (let i = 0; i < parent.length; i++) {
    const key = root(i);
    if (!parts.has(key)) parts.set(key, []);
    parts.get(key)?.push(runs[3 * i], runs[3 * i + 1], runs[3 * i + 2]);
  }
  return [...parts.values()];
}

/** The gaps that tidy `runs` enclose. @param {Runs} runs */
export function holes(runs) {
  const box = bounds(runs);
  return pieces(minus(filled(box), runs), false).filter((gap) => {
    const { left, top, right, bottom } = bounds(gap);
    return left > box.left && top > box.top && right < box.right && bottom < box.bottom;
  });
}
