// Photographs, zips and folders dropped anywhere on a collection's page, sent one at a time.

import { api } from "../muralsite/api.js";
import { find, reason } from "../muralsite/dom.js";
import { refresh } from "../muralsite/live.js";

const input = find("#photographs", HTMLInputElement);
const bar = find("#uploading progress", HTMLProgressElement);
/** @type {File[]} */
const queue = [];

/** @param {string} text */
function refused(text) {
  find("#refusals").append(Object.assign(document.createElement("li"), { textContent: text }));
}

/** @param {File[]} files */
async function upload(files) {
  const busy = queue.length > 0;
  queue.push(...files);
  if (busy) return;
  find("#refusals").replaceChildren();
  for (; queue.length; queue.shift()) {
    const [file] = queue;
    const body = new FormData();
    body.append("file", file);
    find("#uploading").hidden = false;
    find("#uploading span").textContent = interpolate(gettext("Uploading %s (%s left)"), [file.name, queue.length]);
    try {
      (await api("POST", input.dataset.url ?? "", body, (share) => (bar.value = share))).refused.forEach(refused);
      refresh();
    } catch (error) {
      refused(reason(error).includes(file.name) ? reason(error) : `${file.name}: ${reason(error)}`);
    }
  }
  find("#uploading").hidden = true;
}

/** @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject))];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inner of batch) files.push(...(await filesIn(inner)));
  }
}

input.addEventListener("change", () => {
  upload([...(input.files ?? [])]);
  input.value = "";
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesIn(entry) : Promise.resolve([item.getAsFile() ?? []].flat());
  });
  upload((await Promise.all(dropped)).flat());
});
addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
