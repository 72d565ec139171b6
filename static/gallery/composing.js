// Taking another version's fill for a single loss, or none. The picks wait in the address until they are saved.

import { currentLoss } from "../inpaint_app/losses.js";
import { change, get, mode, offered, ORIGINAL, subject } from "../inpaint_app/view.js";
import { api } from "../muralsite/api.js";
import { complain, find } from "../muralsite/dom.js";

const section = find("#composing");
const select = find("select", HTMLSelectElement, section);
const save = find("[data-save]", HTMLButtonElement, section);
/** @type {number | undefined} */
let lastLoss;

/** By loss number: a version's id, or the original's for no fill. */
const picks = () => new Map(get("picks").split(",").filter(Boolean).map((pick) => /** @type {[string, string]} */ (pick.split("_"))));

function draw() {
  const [loss, picked] = [currentLoss(), picks()];
  section.hidden = !loss && !picked.size;
  find("label", HTMLElement, section).hidden = !loss;
  find(".row", HTMLElement, section).hidden = !picked.size;
  find("small", HTMLElement, section).textContent = interpolate(ngettext("%s loss changed", "%s losses changed", picked.size), [picked.size]);
  if (loss) {
    const sources = offered().layers.filter(({ source }) => source);
    select.replaceChildren(...sources.map(({ label, id }) => new Option(label, id)), new Option(gettext("Leave it unfilled"), ORIGINAL));
    select.value = picked.get(String(loss.number)) ?? loss.version ?? ORIGINAL;
  }
  // Each loss is shown with the fill that was picked for it.
  const moved = loss?.number !== lastLoss;
  lastLoss = loss?.number;
  if (moved && picked.size) change({ over: picked.get(String(loss?.number)) ?? "" });
}

select.addEventListener("change", () => {
  const [loss, picked] = [currentLoss(), picks()];
  if (!loss) return;
  picked.set(String(loss.number), select.value);
  if (select.value === (loss.version ?? ORIGINAL)) picked.delete(String(loss.number));
  change({ picks: [...picked].map((pick) => pick.join("_")).join(), over: select.value, mode: mode() === ORIGINAL ? "curtain" : mode() });
});

find("[data-discard]", HTMLElement, section).addEventListener("click", () => change({ picks: "", over: "" }));

save.addEventListener("click", async () => {
  save.disabled = true;
  const body = { picks: [...picks()].map(([loss, id]) => ({ loss: Number(loss), version: id === ORIGINAL ? null : id })) };
  try {
    const { page } = await api("POST", subject()?.compose ?? "", body);
    location.assign(`${page}#box=${get("box")}`);
  } catch (error) {
    complain(error);
    save.disabled = false;
  }
});

for (const name of ["viewchange", "redrawn"]) document.addEventListener(name, draw);
