// The export dialog. A plain link would leave the page to show a refusal as raw JSON.

import { ApiError } from "../muralsite/api.js";
import { find, reason } from "../muralsite/dom.js";

const form = find("#export form", HTMLFormElement);
const problem = find(".error", HTMLElement, form);

async function download() {
  const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const response = await fetch(`${form.action}?${query}`).catch(() => undefined);
  if (!response?.ok) throw new ApiError(response?.status ?? 0, await response?.text());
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
  download()
    .catch((error) => (problem.textContent = reason(error)))
    .finally(() => (form.ariaBusy = "false"));
});
