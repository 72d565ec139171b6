// Asks a trial's questions one after another, by touch or by key.

import { find, findAll } from "../muralsite/dom.js";

/** @type {{name: string, question: string}[]} */
const criteria = JSON.parse(find("#criteria").textContent ?? "");
const scale = find("#scale", HTMLFieldSetElement);
const back = find("#back");
const points = findAll(".scores button").length;
export const DOUBLE_CLICK_MS = 350;

/** @type {number[]} */
let scores = [];
let answeredAt = 0;
/** @type {(scores: number[]) => void} */
let finish = () => {};

function draw() {
  const { question } = criteria[scores.length];
  const step = criteria.length > 1 ? `${scores.length + 1}/${criteria.length} · ` : "";
  find("#question").textContent = step + question;
  back.hidden = !scores.length;
  if (scores.length) back.textContent = interpolate(gettext("Undo %s: %s"), [criteria[scores.length - 1].name, scores.at(-1)]);
}

/** @param {number} score */
function give(score) {
  if (scale.disabled || score > points) return;
  answeredAt = performance.now();
  scores.push(score);
  if (scores.length < criteria.length) return draw();
  scale.disabled = true;
  finish(scores);
  scores = [];
  draw();
}

function undo() {
  scores.pop();
  draw();
}

/** @returns {Promise<number[]>} One score for each criterion. Until this is called, the scale takes none. */
export function ask() {
  scale.disabled = false;
  return new Promise((resolve) => (finish = resolve));
}

/** @param {KeyboardEvent} event */
export function press({ key, code, repeat }) {
  // By position too, since the digits of an AZERTY keyboard need Shift, and an input method may take them.
  const digit = /^\d$/.test(key) ? key : /^[-+=]$/.test(key) ? "" : code.match(/^Digit(\d)$/)?.[1];
  if (digit && !repeat) give(Number(digit) || 10);
  if (key === "Backspace") undo();
}

find(".scores").addEventListener("click", ({ target, detail }) => {
  // The second click of a double click would answer a question that nobody has read.
  if (!(target instanceof HTMLButtonElement) || (detail > 1 && performance.now() - answeredAt < DOUBLE_CLICK_MS)) return;
  give(Number(target.value));
  // Focus left on a score would suggest it for the next question.
  target.blur();
});
back.addEventListener("click", undo);
draw();
