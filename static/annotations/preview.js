// The live preview: while it is on, the damage in view is shown filled, and follows each stroke and move.

import { api } from "../muralsite/api.js";
import { find, pause, reason } from "../muralsite/dom.js";
import { isEmpty } from "./runs.js";
import { finestLevel, Sheet } from "./sheet.js";
import { control, events, stage, sync, view, viewer } from "./studio.js";

const sheet = new Sheet("fill", "fill");
const note = find("#preview-state");
const { previews = "", set } = stage.dataset;
let askedFor = -1;
let settling = 0;
let wasOn = false;

/** @param {string} state @param {string} text */
function say(state, text) {
  if (stage.dataset.preview !== state) stage.dataset.preview = state;
  if (note.textContent !== text) note.textContent = text;
}

/** Returns the level that it showed, if it showed anything. @param {number} mine @param {{level: number, patient: boolean}} request */
async function showFill(mine, request) {
  const slow = () => void (note.textContent = gettext("Preview: the worker is loading its model, or busy…"));
  const level = await sheet.show(mine, request, request.patient ? undefined : slow);
  if (level === null) say("empty", gettext("Preview: nothing in view is masked for filling."));
  return level ?? undefined;
}

/** A quick fill first, at a smaller scale if there is much damage; then, while nothing changes, a finer one. */
async function fetchFill() {
  if (!wasOn || askedFor === sheet.turn || sync.sketched.length || isEmpty(view())) return;
  const mine = (askedFor = sheet.turn);
  const finest = finestLevel();
  try {
    await sync.save();
    let level = await showFill(mine, { level: finest, patient: false });
    if (level !== undefined && level > finest) {
      say("shown", interpolate(gettext("Preview at 1:%s. Sharpening…"), [2 ** level]));
      await pause(500);
      level = mine === sheet.turn ? await showFill(mine, { level: finest, patient: true }) : undefined;
    }
    if (level === undefined) return;
    const rough = interpolate(gettext("Preview at 1:%s. Zoom in for the full detail."), [2 ** level]);
    say("shown", level ? rough : gettext("Preview. Hold Q for the original."));
  } catch (error) {
    if (mine === sheet.turn) say("failed", `${gettext("No preview.")} ${reason(error)}`);
  }
}

/** @param {number} delay Long enough for a run of strokes or a zoom to end. @param {boolean} edited */
function outdated(delay, edited) {
  if (!wasOn) return;
  sheet.turn++;
  // The mask shows again only while it differs from the fill.
  say(edited || sheet.picture.hidden || stage.dataset.preview === "waiting" ? "waiting" : "moving", gettext("Preview: filling…"));
  clearTimeout(settling);
  settling = setTimeout(fetchFill, delay);
}

events.addEventListener("setting", () => {
  if (control("preview").checked === wasOn) return;
  [wasOn, sheet.picture.hidden] = [!wasOn, true];
  sheet.turn++;
  say("", "");
  outdated(0, true);
});
events.addEventListener("edited", () => outdated(250, true));
// A stroke held still outlasts the delay, and its end changes no pixel.
events.addEventListener("saving", () => outdated(250, true));
viewer.addHandler("viewport-change", () => outdated(200, false));

// Loading the model takes seconds, so it is asked for as soon as someone settles down to paint.
if (!("readOnly" in stage.dataset)) setTimeout(() => api("POST", `${previews}warm/`, { mask: set }).catch(() => {}), 3000);
