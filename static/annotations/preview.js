// The live preview: while it is on, the damage in view is shown filled, and follows each stroke and move.

import { api } from "../muralsite/api.js";
import { find, pause, reason } from "../muralsite/dom.js";
import { isEmpty } from "./runs.js";
import { control, events, stage, sync, view, viewer } from "./studio.js";
import { placement } from "./viewer.js";

let picture = find("#fill", HTMLImageElement);
const note = find("#preview-state");
const { previews = "", jobs = "", set } = stage.dataset;
let box = [0, 0, 0, 0];
/** Counts changes, so that the answer to an outdated request is dropped. */
let turn = 0;
let askedFor = -1;
let settling = 0;
let wasOn = false;

/** @param {string} state @param {string} text */
function say(state, text) {
  if (stage.dataset.preview !== state) stage.dataset.preview = state;
  if (note.textContent !== text) note.textContent = text;
}

function place() {
  if (picture.hidden) return;
  const { left, top, scale } = placement(viewer);
  picture.style.transform = `translate(${left + box[0] * scale}px, ${top + box[1] * scale}px) scale(${(box[2] * scale) / picture.naturalWidth})`;
  picture.style.imageRendering = scale < 3 ? "auto" : "pixelated";
}

/** Returns the level that it showed, if it showed anything. @param {number} mine @param {{level: number, patient: boolean}} request */
async function showFill(mine, request) {
  const { left, top, right, bottom } = view();
  let preview = await api("POST", previews, { mask: set, box: [left, top, right - left, bottom - top], ...request });
  for (let tries = 0; ["queued", "running"].includes(preview.job.state); tries++) {
    // It may have ended meanwhile, which is as good.
    if (mine !== turn) return void api("POST", `${jobs}${preview.job.id}/cancel/`).catch(() => {});
    if (tries === 15 && !request.patient) note.textContent = gettext("Preview: the worker is loading its model, or busy…");
    // Each question takes time from the worker, on a small machine.
    await pause(tries && tries < 15 && !request.patient ? 100 : 300);
    preview = await api("GET", `${previews}${preview.id}/`);
  }
  if (mine !== turn) return;
  if (preview.job.state !== "done") throw new Error(preview.job.error || preview.job.label);
  if (!preview.image) {
    picture.hidden = true;
    return void say("empty", gettext("Preview: nothing in view is masked for filling."));
  }
  // Decoded aside, so that the fill before it stays up until then.
  const next = Object.assign(new Image(), { id: "fill", alt: "", src: preview.image });
  await next.decode();
  if (mine !== turn) return;
  picture.replaceWith(next);
  [picture, box] = [next, preview.box];
  place();
  return /** @type {number} */ (preview.level);
}

/** A quick fill first, at a smaller scale if there is much damage; then, while nothing changes, a finer one. */
async function fetchFill() {
  if (!wasOn || askedFor === turn || sync.sketched.length || isEmpty(view())) return;
  const mine = (askedFor = turn);
  const finest = Math.max(0, Math.floor(-Math.log2(placement(viewer).scale)));
  try {
    await sync.save();
    let level = await showFill(mine, { level: finest, patient: false });
    if (level !== undefined && level > finest) {
      say("shown", interpolate(gettext("Preview at 1:%s. Sharpening…"), [2 ** level]));
      await pause(500);
      level = mine === turn ? await showFill(mine, { level: finest, patient: true }) : undefined;
    }
    if (level === undefined) return;
    const rough = interpolate(gettext("Preview at 1:%s. Zoom in for the full detail."), [2 ** level]);
    say("shown", level ? rough : gettext("Preview. Hold Q for the original."));
  } catch (error) {
    if (mine === turn) say("failed", `${gettext("No preview.")} ${reason(error)}`);
  }
}

/** @param {number} delay Long enough for a run of strokes or a zoom to end. @param {boolean} edited */
function outdated(delay, edited) {
  if (!wasOn) return;
  turn++;
  // The mask shows again only while it differs from the fill.
  say(edited || picture.hidden || stage.dataset.preview === "waiting" ? "waiting" : "moving", gettext("Preview: filling…"));
  clearTimeout(settling);
  settling = setTimeout(fetchFill, delay);
}

events.addEventListener("setting", () => {
  if (control("preview").checked === wasOn) return;
  [wasOn, picture.hidden] = [!wasOn, true];
  turn++;
  say("", "");
  outdated(0, true);
});
events.addEventListener("edited", () => outdated(250, true));
// A stroke held still outlasts the delay, and its end changes no pixel.
events.addEventListener("saving", () => outdated(250, true));
viewer.addHandler("viewport-change", () => outdated(200, false));
viewer.addHandler("update-viewport", place);

// Loading the model takes seconds, so it is asked for as soon as someone settles down to paint.
if (!("readOnly" in stage.dataset)) setTimeout(() => api("POST", `${previews}warm/`, { mask: set }).catch(() => {}), 3000);
