// Grow, shrink, fill holes and remove specks: on the class being painted, in the part that is in view.

import { area, both, bounds, filled, grown, holes, isEmpty, minus, overlap, padded, pieces, tidy } from "./runs.js";
import { amount, chosen, history, mask, remark, stage, view } from "./studio.js";

/** @typedef {import("./runs.js").Box} Box */

/** Each is given the class's runs in a wider box, and returns the pixels to paint or erase. @type {Record<string, (runs: number[], box: Box) => [boolean, number[]]>} */
const operations = {
  grow: (runs, box) => [true, grown(runs, amount("radius"), box)],
  shrink: (runs, box) => [false, grown(minus(filled(box), runs), amount("radius"), box)],
  holes: (runs) => [true, tidy(holes(runs).flat())],
  specks: (runs, box) => [false, tidy(pieces(runs, true).filter((piece) => isSpeck(piece, box)).flat())],
};

/** One that reaches the edge of `box` may be the tip of something larger. @param {number[]} piece @param {Box} box */
function isSpeck(piece, box) {
  const around = overlap(padded(bounds(piece), 1), mask.frame);
  const whole = around.left >= box.left && around.top >= box.top && around.right <= box.right && around.bottom <= box.bottom;
  return whole && area(piece) <= amount("speck");
}

/** @param {string} name */
export function cleanUp(name) {
  const [layer, seen] = [chosen("layer"), view()];
  if ("readOnly" in stage.dataset || stage.dataset.comparing || !layer || isEmpty(seen)) return;
  const box = overlap(padded(seen, amount("radius") + 1), mask.frame);
  const [value, runs] = operations[name](both(mask.around(layer, box), filled(box)), box);
  const [change] = history.perform([{ layer, value, runs: both(runs, filled(seen)) }]);
  const count = area(change?.runs ?? []);
  const message = value ? ngettext("%s pixel added.", "%s pixels added.", count) : ngettext("%s pixel removed.", "%s pixels removed.", count);
  remark(interpolate(message, [count.toLocaleString()]));
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.cleanUp) cleanUp(target.dataset.cleanUp);
});
