// The editor's keys, which are Photoshop's wherever it has one.

import { find, findAll, typing } from "../muralsite/dom.js";
import { cleanUp } from "./cleanup.js";
import { stopComparing } from "./comparing.js";
import { abandon } from "./pointer.js";
import { amount, announce, choose, chosen, control, history, sizeField, stage, zoom } from "./studio.js";
import { polygon } from "./tools.js";

/** Keys that act for as long as they are held. @type {Set<string>} */
export const held = new Set();

/** @param {string} name */
const tool = (name) => () => choose("tool", name);
/** @param {string} id */
const toggle = (id) => () => (control(id).checked = !control(id).checked);

/** @param {number} factor */
const resize = (factor) => () => {
  const id = sizeField();
  control(id).value = String((factor > 1 ? Math.ceil : Math.floor)(amount(id) * factor));
  control(id).value = String(amount(id));
};

function swap() {
  const other = { brush: "eraser", eraser: "brush", pen: "line-eraser", "line-eraser": "pen" }[chosen("tool")];
  if (other) choose("tool", other);
  else choose("mode", chosen("mode") === "add" ? "subtract" : "add");
}

const undo = () => (polygon.open ? polygon.back() : abandon() || history.undo());
const redo = () => abandon() || history.redo();

/** @type {Record<string, () => unknown>} */
export const keys = {
  b: tool("brush"),
  e: tool("eraser"),
  l: tool("lasso"),
  "shift+l": tool("polygon"),
  w: tool("wand"),
  "shift+w": tool("smart"),
  s: tool("smart"),
  n: tool("pen"),
  "shift+n": tool("line-eraser"),
  a: tool("review"),
  t: tool("teach"),
  h: tool("pan"),
  i: tool("ruler"),
  c: tool("comment"),
  x: swap,
  "[": resize(0.8),
  "]": resize(1.25),
  ",": () => control("opacity").stepDown(2),
  ".": () => control("opacity").stepUp(2),
  o: toggle("outline"),
  p: toggle("preview"),
  g: () => cleanUp("grow"),
  "shift+g": () => cleanUp("shrink"),
  f: () => cleanUp("holes"),
  d: () => cleanUp("specks"),
  " ": () => held.add(" "),
  q: () => held.add("q"),
  enter: () => polygon.close(),
  backspace: () => polygon.back(),
  escape: () => abandon() || stopComparing(),
  "?": () => find("#keys", HTMLDialogElement).showModal(),
  "ctrl+z": undo,
  "ctrl+shift+z": redo,
  "ctrl+y": redo,
  "ctrl+s": () => find("#keep-revision", HTMLFormElement).requestSubmit(),
  "ctrl+0": zoom.fit,
  "ctrl+1": zoom.actual,
  "ctrl+=": zoom.in,
  "ctrl++": zoom.in,
  "ctrl+-": zoom.out,
};
for (let number = 1; number <= 9; number++) keys[number] = () => findAll("[name=layer]")[number - 1]?.click();

/** With a Greek or Cyrillic layout, a letter goes by its place on the keyboard. @param {KeyboardEvent} event */
const keyOf = ({ key = "", code }) => (/^\p{L}$/u.test(key) && key > "z" && code.startsWith("Key") ? code[3] : key).toLowerCase();

addEventListener("keydown", (event) => {
  // AltGr, which many layouts need for brackets, reports itself as Ctrl and Alt.
  const ctrl = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = keyOf(event);
  const action = keys[(ctrl ? "ctrl+" : "") + (event.shiftKey && /^[a-z]$/.test(key) ? "shift+" : "") + key];
  const onControl = event.target instanceof Element && event.target.matches("button, a, summary, input");
  const theirs = key === "enter" ? !polygon.open : key === " " && onControl && !stage.matches(":hover");
  if (!action || typing(event) || theirs || !("ready" in stage.dataset)) return;
  event.preventDefault();
  if (event.repeat && !"[],.z".includes(key)) return;
  action();
  announce("setting");
});
addEventListener("keyup", (event) => {
  // Or letting go of Space would press whichever button has the focus. Alt would open the browser's menu.
  if (held.delete(keyOf(event)) || event.key === "Alt") event.preventDefault();
  announce("setting");
});
addEventListener("blur", () => {
  held.clear();
  announce("setting");
});
find("#undo").addEventListener("click", undo);
find("#redo").addEventListener("click", redo);
