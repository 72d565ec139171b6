// What each tool makes of a press. Points are in the photograph's pixels.

import { complain, find, findAll } from "../muralsite/dom.js";
import { guide } from "./guides.js";
import { LINES } from "./mask.js";
import { smartBrush, wand } from "./picking.js";
import { readPatch } from "./pixels.js";
import { dab, polygonRuns, strokeRuns } from "./raster.js";
import { area, both, bounds, grown, isEmpty, overlap, padded, tidy } from "./runs.js";
import { amount, announce, changesFor, chosen, control, history, keepSketch, mask, remark, sizeField, source, sync, view, viewer } from "./studio.js";
import { placement } from "./viewer.js";

/** @typedef {{x: number, y: number, pressure: number}} Point */
/** @typedef {{move: (points: Point[]) => void, end: () => void, cancel: () => void}} Gesture */
/** @typedef {(start: Point, event: PointerEvent) => Gesture | undefined} Tool */

const { width, height } = source;
/** Button 5 is the other end of a pen. @param {PointerEvent} event */
const flipped = (event) => event.altKey || event.button === 5;
/** @param {PointerEvent} event */
export const adding = (event) => (chosen("mode") === "add") !== flipped(event);
/** @param {Point} point */
const onPicture = ({ x, y }) => x >= 0 && y >= 0 && x < width && y < height;
/** @param {Point} a @param {Point} b */
export const screenDistance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) * placement(viewer).scale;
/** A tight mask leaves a rim of damage, from which the fill regrows it. @param {number[]} runs */
const expanded = (runs) => grown(runs, amount("expand"), mask.frame);

/** @type {Point | undefined} Where Shift draws a straight line from. */
let lastPoint;

/** @typedef {import("./mask.js").Change} Change */

/** @param {Point} start @param {PointerEvent} event @param {Change[]} changes @param {(made: Change[]) => void} then @returns {Gesture} */
function stroke(start, event, changes, then) {
  // The network knows lines of a few pixels only, so their width is not left to the hand.
  const [size, pressing] = [amount(sizeField()), event.pointerType === "pen" && control("pressure").checked && changes[0]?.layer !== LINES];
  const dabAt = (/** @type {Point} */ { x, y, pressure }) => dab(x, y, pressing ? Math.max(1, Math.round(size * pressure)) : size);
  const anchor = event.shiftKey ? (lastPoint ?? start) : undefined;
  let last = start;
  /** @param {Point[]} points */
  function move(points) {
    const end = points[points.length - 1];
    if (anchor) sync.lift();
    const runs = strokeRuns((anchor ? [anchor, end] : [last, ...points]).map(dabAt), width, height);
    sync.sketch(changes.map((change) => ({ ...change, runs })));
    last = end;
  }
  move([start]);
  return {
    move,
    end() {
      lastPoint = last;
      then(keepSketch());
    },
    cancel: () => sync.lift(),
  };
}

/** @param {Point} start @param {PointerEvent} event @param {boolean} value */
const paint = (start, event, value) =>
  stroke(start, event, changesFor([], value), (made) => {
    if (!made.length && chosen("tool") === "eraser" && !control("every-class").checked && !value) {
      remark(gettext("Nothing of this class was there. Choose another, or tick “Erase from every class shown”."));
    }
  });

/** A line may start on intact paint, to join a contour there. @param {Point} start @param {PointerEvent} event @param {boolean} value */
const draw = (start, event, value) =>
  stroke(start, event, [{ layer: LINES, value, runs: [] }], ([line]) => {
    const crosses = (/** @type {HTMLElement} */ { dataset }) => both(line.runs, mask.around(dataset.key ?? "", bounds(line.runs))).length;
    if (line?.value && !findAll("#classes [data-treatment=filled]").some(crosses)) {
      remark(gettext("A line counts only inside damage that is masked for filling."));
    }
  });

/** A gesture that shows its path, and does its work at the end. @param {Point} start @param {(path: Point[]) => unknown} finish @returns {Gesture} */
export function tracing(start, finish, { band = 0, straight = false } = {}) {
  const [path, line] = [[start], guide(band)];
  line.through(path);
  return {
    move(points) {
      if (straight) path.splice(1, 1, points[points.length - 1]);
      else path.push(...points);
      line.through(path);
    },
    end: () => Promise.resolve(finish(path)).catch(complain).finally(line.remove),
    cancel: line.remove,
  };
}

/** @type {Tool} */
function smart(start, event) {
  const [size, changes] = [amount("size"), changesFor([], adding(event))];
  /** @param {Point[]} path */
  async function finish(path) {
    const rough = tidy(strokeRuns(path.map(({ x, y }) => dab(x, y, size)), width, height));
    if (!rough.length) return;
    const box = overlap(padded(bounds(rough), 16), mask.frame);
    // Its cost follows the stroke's area, so a long thin one stays at native resolution.
    const most = Math.min(16e6, (400_000 * (box.right - box.left) * (box.bottom - box.top)) / area(rough));
    const { image, step, inward, outward } = await readPatch(box, most);
    const swept = strokeRuns(path.map((point) => ({ ...inward(point), radius: size / 2 / step })), image.width, image.height);
    const runs = expanded(outward(smartBrush(image, tidy(swept), size / step)));
    if (!runs.length) remark(gettext("Nothing stands out there. The stroke should cover the damage and a little paint around it."));
    history.perform(changes.map((change) => ({ ...change, runs })));
  }
  return tracing(start, finish, { band: size });
}

/** @type {{select: () => import("./mask.js").Change[], step?: import("./mask.js").Change[]} | undefined} */
let lastPick;

/** @type {Tool} */
function pick(start, event) {
  if (!onPicture(start) || isEmpty(view())) return;
  const [changes, tolerance] = [changesFor([], adding(event)), amount("tolerance")];
  let held = true;
  const picked = readPatch(view()).then(({ image, inward, outward }) => {
    const within = wand(image, inward(start));
    return () => {
      const runs = expanded(outward(within(amount("tolerance"), control("contiguous").checked)));
      return changes.map((change) => ({ ...change, runs }));
    };
  });
  const show = () => picked.then((select) => held && resketch(select()), () => {});
  const cancel = () => {
    held = false;
    sync.lift();
  };
  show();
  return {
    move(points) {
      const before = amount("tolerance");
      control("tolerance").value = String(tolerance + ((points[points.length - 1].x - start.x) * placement(viewer).scale) / 4);
      announce("setting");
      if (amount("tolerance") !== before) show();
    },
    end() {
      cancel();
      picked.then((select) => (lastPick = { select, step: history.perform(select()) }), complain);
    },
    cancel,
  };
}

/** @param {import("./mask.js").Change[]} changes */
function resketch(changes) {
  sync.lift();
  sync.sketch(changes);
}

// Until something else is done, the slider goes on tuning the last click.
control("tolerance").addEventListener("input", () => {
  if (lastPick?.step && lastPick.step !== history.done.at(-1)) lastPick = undefined;
  if (!lastPick) return;
  if (lastPick.step) history.undo();
  lastPick.step = undefined;
  resketch(lastPick.select());
});
// A slider dragged back to where it began says nothing of a change.
for (const name of ["change", "pointerup"]) {
  control("tolerance").addEventListener(name, () => {
    if (lastPick && !lastPick.step) lastPick.step = keepSketch();
  });
}

/** The polygon being clicked out, which outlives each press. */
export const polygon = {
  /** @type {{corners: Point[], line: ReturnType<typeof guide>, value: boolean} | undefined} */
  open: undefined,
  /** @param {Point} [pointer] */
  hover(pointer) {
    this.open?.line.through([...this.open.corners, ...(pointer ? [pointer] : [])]);
  },
  close() {
    if (this.open) history.perform(changesFor(polygonRuns(this.open.corners, width, height), this.open.value));
    this.cancel();
  },
  back() {
    this.open?.corners.pop();
    if (this.open?.corners.length) this.hover();
    else this.cancel();
  },
  cancel() {
    this.open?.line.remove();
    this.open = undefined;
  },
};

/** @type {Tool} */
function corner(start, event) {
  const { corners } = (polygon.open ??= { corners: [], line: guide(), value: adding(event) });
  // A click on the last corner is the second of a double click.
  const closes = corners.length > 2 && (screenDistance(start, corners[0]) < 8 || screenDistance(start, corners[corners.length - 1]) < 3);
  if (closes) polygon.close();
  else corners.push(start);
  polygon.hover();
  return undefined;
}

/** @param {string} id @param {Record<string, number>} fields */
function ask(id, fields) {
  const form = find(`#${id} form`, HTMLFormElement);
  form.reset();
  for (const [name, value] of Object.entries(fields)) find(`[name=${name}]`, HTMLInputElement, form).value = String(value);
  find(`#${id}`, HTMLDialogElement).showModal();
}

/** @param {Point[]} ends */
function measure([a, b = a]) {
  if (screenDistance(a, b) < 5) return remark(gettext("Drag along something whose length you know."));
  const [pixels, scale] = [Math.hypot(a.x - b.x, a.y - b.y), Number(find("#facts").dataset.scale)];
  const now = scale ? interpolate(gettext("At the present scale that is %s cm."), [(pixels / scale).toFixed(1)]) : "";
  find("#measured").textContent = `${interpolate(gettext("The line is %s px long."), [pixels.toFixed(1)])} ${now}`;
  ask("scale", { pixels });
}

/** @type {Record<string, Tool>} */
export const painting = {
  brush: (start, event) => paint(start, event, !flipped(event)),
  eraser: (start, event) => paint(start, event, event.altKey),
  pen: (start, event) => draw(start, event, !flipped(event)),
  "line-eraser": (start, event) => draw(start, event, false),
  lasso: (start, event) => tracing(start, (path) => history.perform(changesFor(polygonRuns(path, width, height), adding(event)))),
  polygon: corner,
  wand: pick,
  smart,
};

/** Those that leave the mask alone. @type {Record<string, Tool>} */
export const looking = {
  ruler: (start) => tracing(start, measure, { straight: true }),
  comment: (start) => tracing(start, () => onPicture(start) && ask("comment", { x: Math.floor(start.x), y: Math.floor(start.y) })),
};
