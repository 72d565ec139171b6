// The export dialog. A plain link would leave the page to show a refusal as raw JSON.

import { find, reason } from "../muralsite/dom.js";
import { download } from "./download.js";

const AN_HOUR = 3_600_000;
const form = find("#export form", HTMLFormElement);
const problem = find(".error", HTMLElement, form);

async function save() {
  const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const response = await download(`${form.action}?${query}`, AN_HOUR);
  const [, encoded, plain] = response.headers.get("Content-Disposition")?.match(/filename(?:\*=utf-8''(.*)|="(.*)")/) ?? [];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  form.closest("dialog")?.close();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  [problem.textContent, form.ariaBusy] = ["", "true"];
  save()
    .catch((error) => (problem.textContent = reason(error)))
    .finally(() => (form.ariaBusy = "false"));
});
