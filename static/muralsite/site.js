// Behaviour that templates ask for by attribute.
//
//   <form data-api="POST /api/...">   sends its fields to the API, then redraws the page, or:
//     data-then="open"                goes to the answer's page
//     data-then="/some/path/"         goes there
//     data-reveal="field"             shows that field of the answer in the form's .secret
//   data-confirm="Sure?"              asks first
//   <button data-opens="id">          opens that dialog; data-closes closes its own
//   <button data-copy>                copies the input beside it

import { api } from "./api.js";
import { complain, find, reason } from "./dom.js";
import { refresh } from "./live.js";

/** Awaited before a form is sent. The editor saves its strokes here. @type {(() => Promise<void>)[]} */
export const beforeSending = [];

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
async function send(form, submitter) {
  const { api: route = "", then, reveal } = form.dataset;
  const [method, url] = route.split(" ");
  const fields = new FormData(form, submitter);
  for (const wait of beforeSending) await wait();
  const answer = await api(method, url, form.enctype === "multipart/form-data" ? fields : Object.fromEntries(fields));
  if (then) return location.assign(then === "open" ? answer.page : then);
  if (reveal) {
    const input = find(".secret input", HTMLInputElement, form);
    find(".secret", HTMLElement, form).hidden = false;
    input.value = answer[reveal];
    input.select();
  } else {
    form.closest("dialog")?.close();
  }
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
