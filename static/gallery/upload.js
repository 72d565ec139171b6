// Photographs, zips and folders dropped anywhere on a collection's page, sent one at a time.

import { send } from "../annotations/sending.js";
import { find, findAll, reason } from "../muralsite/dom.js";
import { refresh } from "../muralsite/live.js";

const input = find("#photographs", HTMLInputElement);
const bar = find("#uploading progress", HTMLProgressElement);
/** @type {File[]} */
const queue = [];
let stopper = new AbortController();
let sending = "";

/** @param {string} text */
function refused(text) {
  find("#refusals").append(Object.assign(document.createElement("li"), { textContent: text }));
}

/** The server cannot tell an upload that this page is sending from one that was broken off. */
function hideOwn() {
  for (const row of findAll("[data-unfinished]")) row.hidden = row.dataset.unfinished === sending;
}

/** As the server writes sizes. @param {number} bytes */
const sizeOf = (bytes) => (bytes < 2 ** 30 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${(bytes / 2 ** 30).toFixed(1)} GB`);

/** @param {File} file @returns {import("../annotations/sending.js").Watcher} */
function watcherOf(file) {
  return {
    signal: stopper.signal,
    sent(bytes) {
      bar.value = file.size ? bytes / file.size : 0;
      const more = queue.length > 1 ? " · " + interpolate(gettext("%s more to go"), [queue.length - 1]) : "";
      find("#sent").textContent = interpolate(gettext("%s of %s"), [sizeOf(bytes), sizeOf(file.size)]) + more;
    },
    began(id) {
      sending = id;
      hideOwn();
    },
    waiting(cause) {
      find("#waiting").textContent = cause && `${cause} ${gettext("The upload will go on by itself.")}`;
    },
  };
}

/** @param {File[]} files */
async function upload(files) {
  const busy = queue.length > 0;
  queue.push(...files);
  if (busy) return;
  find("#refusals").replaceChildren();
  for (; queue.length; queue.shift()) {
    const [file] = queue;
    stopper = new AbortController();
    const watcher = watcherOf(file);
    find("#uploading").hidden = false;
    find("#sending").textContent = interpolate(gettext("Uploading %s"), [file.name]);
    watcher.sent(0);
    watcher.waiting("");
    try {
      (await send(file, input.dataset.collection ?? "", watcher)).forEach(refused);
    } catch (error) {
      const named = reason(error).normalize().includes(file.name.normalize());
      if (!watcher.signal.aborted) refused(named ? reason(error) : `${file.name}: ${reason(error)}`);
    }
    sending = "";
    refresh();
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

document.addEventListener("redrawn", hideOwn);
document.addEventListener("click", ({ target }) => target instanceof Element && target.closest("[data-resume]") && input.click());
find("#uploading button").addEventListener("click", () => {
  queue.length = 1;
  stopper.abort();
});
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
