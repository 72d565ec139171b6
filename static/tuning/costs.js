// Says what the methods ticked in a form will cost, before it is sent. The form has:
//
//   <p data-workload="/api/workload/?...">   where it is said
//   <input data-seconds="25" data-slow>      for each method: its time for one window

import { api } from "../muralsite/api.js";
import { findAll } from "../muralsite/dom.js";
import { beforeSending } from "../muralsite/site.js";

const WORTH_SAYING = 60;

/** As `inpaint_app/costs.py` says it. @param {number} seconds */
function roughly(seconds) {
  if (seconds < 90) return interpolate(gettext("%s s"), [Math.max(Math.round(seconds), 1)]);
  if (seconds < 90 * 60) return interpolate(gettext("%s min"), [Math.round(seconds / 60)]);
  return interpolate(gettext("%s h"), [Math.round(seconds / 3600)]);
}

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** @typedef {(fields: FormData, murals: Record<string, number>, note: HTMLElement) => number} Windows */
/** How many windows each form asks of a method, given those in each mural's mask. @type {Record<string, Windows>} */
const WINDOWS = {
  restoration: (fields, murals) => sum(Object.values(murals)) * Number(fields.get("count") ?? 1),
  study: (fields, murals) => sum(fields.getAll("murals").map((id) => murals[String(id)] ?? 0)),
  experiment(fields, murals, note) {
    const kinds = fields.has("every_kind") ? 4 : 1;
    const crops = (Number(fields.get("crops")) * Number(fields.get("size")) ** 2) / 256 ** 2;
    const real = sum(Object.values(murals).map((each) => Math.min(each, Number(note.dataset.mostWindows))));
    /** @type {Record<string, number>} */
    const setups = { random: crops, masks: kinds * crops, simulated: kinds * crops, real };
    return sum(fields.getAll("setups").map((name) => setups[String(name)]));
  },
};

for (const note of findAll("[data-workload]")) {
  const form = /** @type {HTMLFormElement} */ (note.closest("form"));
  /** @type {Promise<{windows: Record<string, number>}> | undefined} */
  let workload;

  async function measure() {
    // The editor's last strokes count too.
    for (const wait of beforeSending) await wait();
    return api("GET", note.dataset.workload ?? "");
  }

  async function tell() {
    const murals = await (workload ??= measure()).then(({ windows }) => windows).catch(() => (workload = undefined));
    const [fields, ticked] = [new FormData(form), findAll("[data-seconds]:checked", form)];
    const each = ticked.map(({ dataset }) => Number((fields.has("shipped") && dataset.shippedSeconds) || dataset.seconds));
    const seconds = murals ? sum(each) * WINDOWS[note.dataset.form ?? ""](fields, murals, note) : 0;
    note.hidden = !seconds || (seconds < WORTH_SAYING && !ticked.some(({ dataset }) => "slow" in dataset));
    note.textContent = (note.dataset.says ?? "").replace("{time}", roughly(seconds));
  }

  form.addEventListener("input", tell);
  form.addEventListener("click", ({ target }) => target instanceof HTMLButtonElement && target.type === "button" && tell());
  form.closest("dialog")?.addEventListener("toggle", ({ target }) => {
    workload = undefined;
    if (target instanceof HTMLDialogElement && target.open) tell();
  });
}
