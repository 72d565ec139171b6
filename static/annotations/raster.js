// The one place where a gesture becomes pixels. A pixel is inside a shape when its centre is.

/** @typedef {{x: number, y: number, radius: number}} Dab */

/**
 * A dab on the pixel grid, so that a brush of 1 px is one pixel wherever in it the click falls.
 * @param {number} x @param {number} y @param {number} size
 * @returns {Dab}
 */
export function dab(x, y, size) {
  const snap = size % 2 ? (/** @type {number} */ v) => Math.floor(v) + 0.5 : Math.round;
  return { x: snap(x), y: snap(y), radius: size / 2 };
}

/** @param {Dab[]} dabs @param {number} width @param {number} height @returns {number[]} runs */
export function strokeRuns(dabs, width, height) {
  /** @type {Map<number, number[]>} For each row, pairs of start and end. */
  const rows = new Map();
  dabs.forEach((b, index) => {
    const a = dabs[Math.max(0, index - 1)];
    const first = Math.max(0, Math.floor(Math.min(a.y - a.radius, b.y - b.radius)));
    const last = Math.min(height - 1, Math.ceil(Math.max(a.y + a.radius, b.y + b.radius)));
    for (let y = first; y <= last; y++) {
      const [low, high] = chord(a, b, y + 0.5);
      const start = Math.max(0, Math.ceil(low - 0.5));
      const end = Math.min(width, Math.floor(high - 0.5) + 1);
      if (start >= end) continue;
      const spans = rows.get(y) ?? [];
      const n = spans.length;
      if (n && start <= spans[n - 1] && end >= spans[n - 2]) {
        spans[n - 2] = Math.min(start, spans[n - 2]);
        spans[n - 1] = Math.max(end, spans[n - 1]);
      } else spans.push(start, end);
      rows.set(y, spans);
    }
  });
  const runs = [];
  for (const [y, spans] of rows) {
    for (let i = 0; i < spans.length; i += 2) runs.push(y, spans[i], spans[i + 1] - spans[i]);
  }
  return runs;
}

/** By the even-odd rule. @param {{x: number, y: number}[]} corners @param {number} width @param {number} height @returns {number[]} runs */
export function polygonRuns(corners, width, height) {
  /** @type {Map<number, number[]>} For each row, where the outline crosses it. */
  const rows = new Map();
  corners.forEach((a, index) => {
    const b = corners[(index + 1) % corners.length];
    const last = Math.min(height, Math.ceil(Math.max(a.y, b.y) - 0.5));
    for (let y = Math.max(0, Math.ceil(Math.min(a.y, b.y) - 0.5)); y < last; y++) {
      const x = Math.ceil(a.x + ((y + 0.5 - a.y) * (b.x - a.x)) / (b.y - a.y) - 0.5);
      rows.set(y, [...(rows.get(y) ?? []), Math.max(0, Math.min(width, x))]);
    }
  });
  const runs = [];
  for (const [y, crossings] of rows) {
    crossings.sort((a, b) => a - b);
    for (let i = 0; i < crossings.length; i += 2) {
      if (crossings[i] < crossings[i + 1]) runs.push(y, crossings[i], crossings[i + 1] - crossings[i]);
    }
  }
  return runs;
}

/** Where the line at height `y` enters and leaves the shape swept from `a` to `b`. @param {Dab} a @param {Dab} b @param {number} y */
function chord(a, b, y) {
  let low = Infinity;
  let high = -Infinity;
  for (const end of [a, b]) {
    const squared = end.radius ** 2 - (y - end.y) ** 2;
    if (squared < 0) continue;
    low = Math.min(low, end.x - Math.sqrt(squared));
    high = Math.max(high, end.x + Math.sqrt(squared));
  }
  const length = Math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2);
  for (let side = -1; length && side <= 1; side += 2) {
    const nx = (side * (a.y - b.y)) / length;
    const ny = (side * (b.x - a.x)) / length;
    const y0 = a.y + ny * a.radius;
    const y1 = b.y + ny * b.radius;
    if ((y0 - y) * (y1 - y) > 0 || y0 === y1) continue;
    const x0 = a.x + nx * a.radius;
    const x = x0 + ((b.x + nx * b.radius - x0) * (y - y0)) / (y1 - y0);
    low = Math.min(low, x);
    high = Math.max(high, x);
  }
  return [low, high];
}
