// Behaviour that templates ask for by attribute.
//
//   <form data-api="POST /api/...">   sends its fields to the API, then redraws the page, or:
//     data-then="open"                goes to the answer's page
//     data-then="/some/path/"         goes there
//     data-reveal="field"             shows that field of the answer in the form's .secret
//     data-report="Changed: %s."      says so with the answer's count, and adds its notes
//   data-unasked                      sends it as soon as the page opens
//   <input type="checkbox" data-flag> is sent as true or false, and an empty [data-nullable] field as null
//   data-confirm="Sure?"              asks first
//   <button data-opens="id">          opens that dialog; data-closes closes its own
//   <button data-copy>                copies the input beside it

import { api } from "./api.js";
import { complain, find, findAll, inform, reason } from "./dom.js";
import { refresh } from "./live.js";

/** Awaited before a form is sent. The editor saves its strokes here. @type {(() => Promise<void>)[]} */
export const beforeSending = [];

/** @param {HTMLFormElement} form @param {FormData} fields */
function asObject(form, fields) {
  /** @type {Record<string, unknown>} */
  const body = Object.fromEntries(fields);
  for (const field of /** @type {HTMLInputElement[]} */ (findAll("[name]:enabled", form))) {
    if ("flag" in field.dataset) body[field.name] = field.checked;
    if ("nullable" in field.dataset) body[field.name] ||= null;
  }
  form.dispatchEvent(new CustomEvent("sending", { detail: body, bubbles: true }));
  return body;
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
async function send(form, submitter) {
  const { api: route = "", then, reveal, report } = form.dataset;
  const [method, url] = route.split(" ");
  const fields = new FormData(form, submitter);
  for (const wait of beforeSending) await wait();
  const answer = await api(method, url, form.enctype === "multipart/form-data" ? fields : asObject(form, fields));
  if (then) return location.assign(then === "open" ? answer.page : then);
  if (reveal) {
    const input = find(".secret input", HTMLInputElement, form);
    find(".secret", HTMLElement, form).hidden = false;
    input.value = answer[reveal];
    input.select();
  } else {
    form.closest("dialog")?.close();
  }
  if (report) inform([interpolate(report, [answer.count]), ...answer.notes].join("\n"));
  await refresh();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const note = form.querySelector(".error");
  if (note) note.textContent = "";
  form.ariaBusy = "true";
  try {
    await send(form, event.submitter);
  } catch (error) {
    if (note) note.textContent = reason(error);
    else complain(error);
  } finally {
    form.ariaBusy = "false";
  }
});

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  if (button.dataset.opens) find(`#${button.dataset.opens}`, HTMLDialogElement).showModal();
  if ("closes" in button.dataset) button.closest("dialog")?.close();
  if ("copy" in button.dataset && button.parentElement) {
    find("input", HTMLInputElement, button.parentElement).select();
    // The clipboard API is missing on plain HTTP, which is how many sites on a local network run.
    if (document.execCommand("copy")) button.textContent = gettext("Copied");
  }
});

for (const form of findAll("form[data-unasked]")) /** @type {HTMLFormElement} */ (form).requestSubmit();
