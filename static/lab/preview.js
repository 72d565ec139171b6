// Shows the damaged copy that the form would make, one request at a time.

import { ApiError } from "../muralsite/api.js";
import { find, findAll, reason } from "../muralsite/dom.js";

const form = find("#recipe", HTMLFormElement);
const picture = find("#preview", HTMLImageElement);
const state = find("#preview-state");
const error = find(".error", HTMLElement, form);
const damage = find("[name=damage]", HTMLSelectElement);
const sample = find("[name=sample]", HTMLSelectElement);
let busy = false;

const query = () => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, `${value}`])).toString();

/** Disabled fields are not sent, so a threshold meant for one sample does not follow to procedural damage. */
function showWhatApplies() {
  for (const option of sample.options) {
    option.hidden = option.disabled = !!option.value && option.dataset.kind !== damage.value;
    if (option.hidden && option.selected) sample.value = "";
  }
  for (const group of findAll("[data-kinds]", form)) {
    const applies = group.dataset.kinds?.includes(damage.value) && (sample.value || !("sampled" in group.dataset));
    group.hidden = group.toggleAttribute("disabled", !applies);
  }
}

/** @param {string} asked */
async function load(asked) {
  delete picture.dataset.current;
  state.textContent = gettext("Simulating…");
  error.textContent = "";
  try {
    const response = await fetch(`${picture.dataset.url}?${asked}`).catch(() => Promise.reject(new ApiError(0)));
    if (!response.ok) throw new ApiError(response.status, await response.text());
    const blob = await response.blob();
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(blob);
    picture.dataset.current = "";
    const percent = (100 * Number(response.headers.get("Damaged-Share"))).toFixed(1);
    state.textContent = interpolate(gettext("Simulated: %s damaged"), [`${percent}%`]);
  } catch (problem) {
    state.textContent = gettext("No preview");
    error.textContent = reason(problem);
  }
}

async function update() {
  showWhatApplies();
  if (busy) return;
  busy = true;
  for (let shown; shown !== query(); ) await load((shown = query()));
  busy = false;
}

form.addEventListener("change", update);
update();
