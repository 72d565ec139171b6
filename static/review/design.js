// A draft's form. It holds lists, which a plain data-api form cannot send.

import { api } from "../muralsite/api.js";
import { find, findAll, reason } from "../muralsite/dom.js";
import { refresh } from "../muralsite/live.js";

const form = find("#design", HTMLFormElement);
const criteria = find("#criteria");
const unsaved = find("#unsaved");
/** @param {string} id */
const given = (id) => JSON.parse(find(`#${id}`).textContent ?? "");
/** @param {ParentNode} root @param {string} [selector] */
const inputs = (root, selector = "input") => findAll(selector, root).filter((each) => each instanceof HTMLInputElement);

/** @param {Record<string, string>} criterion */
function addCriterion(criterion) {
  const row = find("#criterion", HTMLTemplateElement).content.cloneNode(true);
  if (!(row instanceof DocumentFragment)) return;
  for (const input of inputs(row)) input.value = criterion[input.dataset.key ?? ""] ?? "";
  criteria.append(row);
}

/** @param {string} name */
function usePreset(name) {
  const { criteria: asked, ...fields } = given("presets")[name];
  criteria.replaceChildren();
  asked.forEach(addCriterion);
  for (const [field, value] of Object.entries(fields)) find(`[name=${field}]`, HTMLInputElement, form).value = value;
}

function design() {
  const fields = new FormData(form);
  return {
    ...Object.fromEntries(fields),
    ...Object.fromEntries(["murals", "methods", "anchors"].map((name) => [name, fields.getAll(name)])),
    criteria: [...criteria.children].map((row) => Object.fromEntries(inputs(row).map((each) => [each.dataset.key, each.value]))),
    crops_per_rater: fields.get("crops_per_rater") || null,
    simulated: fields.has("simulated"),
  };
}

given("saved-criteria").forEach(addCriterion);
let saved = JSON.stringify(design());
const compare = () => (unsaved.hidden = JSON.stringify(design()) === saved);

form.addEventListener("input", compare);
form.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  if (target.dataset.preset) usePreset(target.dataset.preset);
  if (target.id === "add-criterion") addCriterion({});
  if (target.id === "every-mural") {
    const boxes = inputs(form, "[name=murals]");
    const wanted = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = wanted;
  }
  target.closest(".criterion")?.remove();
  compare();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [sent, note] = [design(), find(".error", HTMLElement, unsaved)];
  note.textContent = "";
  try {
    await api("PATCH", form.dataset.url ?? "", sent);
    saved = JSON.stringify(sent);
    await refresh();
    compare();
  } catch (error) {
    note.textContent = reason(error);
  }
});
addEventListener("beforeunload", (event) => unsaved.hidden || event.preventDefault());
