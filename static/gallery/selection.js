// Selecting murals on a collection's page, for the forms marked [data-selected] to act on.

import { find, findAll } from "../muralsite/dom.js";

const bar = find("#selection");
/** @type {Set<string>} */
const selected = new Set();
// Every mural that the search finds, on whichever page.
let all = false;
let last = "";

const boxes = () => /** @type {HTMLInputElement[]} */ (findAll(".pick input"));

function draw() {
  const here = boxes().map((box) => box.value);
  for (const id of selected) if (!here.includes(id)) selected.delete(id);
  for (const box of boxes()) box.checked = selected.has(box.value);
  const found = Number(find("#murals").dataset.found);
  const count = all ? found : selected.size;
  bar.hidden = !count;
  find("b", HTMLElement, bar).textContent = interpolate(gettext("%s selected"), [count]);
  find("[data-select=all]").hidden = count === found;
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (!(target instanceof HTMLElement)) return;
  const ids = boxes().map((box) => box.value);
  if (target instanceof HTMLInputElement && target.matches(".pick input")) {
    const ends = [target.value, shiftKey && ids.includes(last) ? last : target.value].map((id) => ids.indexOf(id));
    for (const id of ids.slice(Math.min(...ends), Math.max(...ends) + 1)) target.checked ? selected.add(id) : selected.delete(id);
    [all, last] = [false, target.value];
  } else if (target.dataset.select) {
    all = target.dataset.select === "all";
    for (const id of ids) target.dataset.select === "none" ? selected.delete(id) : selected.add(id);
  } else return;
  draw();
});

document.addEventListener("sending", (event) => {
  const { target: form, detail: body } = /** @type {CustomEvent} */ (event);
  if (!(form instanceof HTMLFormElement) || !("selected" in form.dataset)) return;
  Object.assign(body, all ? { all } : { murals: [...selected] });
  for (const { name, value } of /** @type {HTMLInputElement[]} */ (findAll("[data-optional]", form))) {
    if (!value.trim()) delete body[name];
    else if (value.trim() === "-") body[name] = "";
  }
});

// Or what was typed for these murals would be given to the next as well.
find("#edit-selected").addEventListener("close", () => find("#edit-selected form", HTMLFormElement).reset());
document.addEventListener("redrawn", draw);
draw();
