// The guide layer: the lines that people drew, and while a pen is in hand those found in the intact paint.

import { find, findAll, reason } from "../muralsite/dom.js";
import { LINES } from "./mask.js";
import { Overlay } from "./overlay.js";
import { isEmpty } from "./runs.js";
import { finestLevel, Sheet } from "./sheet.js";
import { chosen, control, events, mask, sync, view, viewer } from "./studio.js";

/** Made when first wanted, since it redraws at every move of the view. @type {Overlay | undefined} */
let overlay;

const edited = mask.onChange;
mask.onChange = (box) => {
  edited(box);
  const any = [...mask.tilesOf(LINES).values()].some((runs) => runs.length);
  for (const part of findAll("#restore-lines")) part.hidden = !any;
  if (any && !overlay) {
    find("#drawn").hidden = false;
    overlay = new Overlay(find("#drawn", HTMLCanvasElement), viewer, mask);
    overlay.show(mask, [[LINES, "#0033ff"]], false);
  }
  overlay?.changed(box);
};

const found = new Sheet("found", "lines");
const note = find("#found-state");
let [wasOn, maskings, settling] = [false, 0, 0];

async function fetchFound() {
  if (!wasOn || isEmpty(view())) return;
  const mine = found.turn;
  try {
    await sync.save();
    await found.show(mine, { level: finestLevel() }, () => (note.textContent = gettext("Finding the paint’s lines…")));
    if (mine === found.turn) note.textContent = "";
  } catch (error) {
    if (mine === found.turn) note.textContent = `${gettext("The paint’s lines cannot be shown.")} ${reason(error)}`;
  }
}

function outdated() {
  [maskings, note.textContent] = [mask.maskings, ""];
  found.turn++;
  clearTimeout(settling);
  if (wasOn) settling = setTimeout(fetchFound, 200);
}

events.addEventListener("setting", () => {
  if (wasOn === (control("show-found").checked && ["pen", "line-eraser"].includes(chosen("tool")))) return;
  [wasOn, found.picture.hidden] = [!wasOn, true];
  outdated();
});
// They depend on where the damage is, and not on what is drawn in it.
events.addEventListener("edited", () => wasOn && maskings !== mask.maskings && outdated());
viewer.addHandler("viewport-change", () => wasOn && outdated());
