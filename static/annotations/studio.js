// What the editor's parts share: the viewer, the mask, and the settings in the panel.

import { find, findAll } from "../muralsite/dom.js";
import { History } from "./history.js";
import { Mask } from "./mask.js";
import { Overlay } from "./overlay.js";
import { overlap, scaled } from "./runs.js";
import { Sync } from "./sync.js";
import { createViewer, placement, tileSource, zoomControls } from "./viewer.js";

export const stage = find("#stage");
const { tiles = "", draft = "", set = "", user = "" } = stage.dataset;

/** Says "edited" as the mask changes, each state of its saving by name, and "setting" after a control changes. */
export const events = new EventTarget();
/** @param {string} name */
export const announce = (name) => events.dispatchEvent(new Event(name));

export const source = tileSource(stage, tiles);
export const viewer = createViewer(find("#viewer"));
export const zoom = zoomControls(viewer, stage);
export const mask = new Mask(source.width, source.height);
export const overlay = new Overlay(find("#overlay", HTMLCanvasElement), viewer, mask);
export const sync = new Sync(draft, set, user, mask, showState);
/** Who saves the layers that are not the mask's, though their steps are undone in turn with its own. @type {Map<string, Sync>} */
export const keepers = new Map();
export const history = new History((changes) => (keepers.get(changes[0]?.layer) ?? sync).edit(changes));

mask.onChange = (box) => {
  overlay.changed(box);
  announce("edited");
};

/** @param {import("./sync.js").State} state @param {number} waiting @param {string} why */
function showState(state, waiting, why) {
  const kept = waiting
    ? interpolate(ngettext("%s stroke waits in this browser.", "%s strokes wait in this browser.", waiting), [waiting])
    : "";
  const status = find("#save-state");
  const text = { saved: gettext("Saved"), saving: gettext("Saving…") }[String(state)] ?? `${why} ${kept}`;
  status.dataset.state = state;
  if (status.textContent !== text) status.textContent = text;
  find("#sign-in-again").hidden = state !== "signed-out";
  showHistory();
  announce(state);
}

// Later, because the history takes note of a step only after it has been queued.
export const showHistory = () =>
  queueMicrotask(() => {
    find("#undo", HTMLButtonElement).disabled = !history.done.length;
    find("#redo", HTMLButtonElement).disabled = !history.undone.length;
  });

/** Make the gesture in progress an edit, and a step to undo. */
export const keepSketch = () => history.record(sync.keep());

/** @param {string} id */
export const control = (id) => find(`#${id}`, HTMLInputElement);

/** A field's number, held to its limits whatever was typed. @param {string} id */
export function amount(id) {
  const { value, min, max } = control(id);
  return Math.max(Number(min), Math.min(Number(max), Math.round(Number(value)) || 0));
}

/** @param {string} name Of a group of radio buttons. */
export const chosen = (name) => document.querySelector(`[name=${name}]:checked`)?.getAttribute("value") ?? "";

/** The id of the field that holds the chosen tool's size. */
export const sizeField = () => (chosen("tool") === "pen" ? "pen-size" : "size");

/** @param {string} name @param {string} value */
export function choose(name, value) {
  const button = document.querySelector(`[name=${name}][value="${value}"]`);
  if (button instanceof HTMLInputElement) button.checked = true;
}

/** The classes that are not hidden, as keys and colours, with the one being painted on top. @returns {[string, string][]} */
export function shownClasses() {
  const current = (/** @type {HTMLElement} */ row) => Number(row.dataset.key === chosen("layer"));
  return findAll("#classes [data-key]:has(.eye :checked)")
    .sort((a, b) => current(a) - current(b))
    .map(({ dataset }) => [dataset.key ?? "", dataset.colour ?? ""]);
}

/** Painting or erasing `runs` as the panel says. @param {number[]} runs @param {boolean} value */
export function changesFor(runs, value) {
  const every = !value && control("every-class").checked && control("every-class").checkVisibility();
  // Nobody should paint what they cannot see.
  const [eye] = findAll("#classes li:has([name=layer]:checked) .eye input:not(:checked)");
  eye?.click();
  const layers = every ? shownClasses().map(([key]) => key) : [chosen("layer")].filter(Boolean);
  return layers.map((layer) => ({ layer, value, runs }));
}

/** The part of the photograph in view. */
export function view() {
  const { left, top, scale } = placement(viewer);
  const { x: right, y: bottom } = viewer.viewport.getContainerSize();
  return overlap(scaled({ left: 0, top: 0, right, bottom }, 1 / scale, -left / scale, -top / scale), mask.frame);
}

/** @type {number | undefined} */
let fading;

/** A passing remark over the picture. @param {string} text */
export function remark(text) {
  find("#remark").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (find("#remark").textContent = ""), 4000);
}
