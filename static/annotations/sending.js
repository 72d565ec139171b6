// One file to a collection: in one request if it is small, or else in parts that resume where the server has got to.

import { api, ApiError } from "../muralsite/api.js";
import { pause } from "../muralsite/dom.js";

const SMALLEST_PART = 2 ** 18;
// Shrinks to fit a proxy's limit.
let partSize = 2 ** 23;

/**
 * @typedef {object} Watcher
 * @property {AbortSignal} signal
 * @property {(bytes: number) => void} sent
 * @property {(id: string) => void} began Told the upload's id, if the file goes in parts.
 * @property {(cause: string) => void} waiting Told why nothing moves, and "" once it does again.
 */

/** Read here, since a request would report a file that has changed or gone as a network's failure. @param {Blob} blob */
async function read(blob) {
  try {
    return await blob.arrayBuffer();
  } catch {
    throw new Error(gettext("The file has changed or can no longer be read. Choose it again."));
  }
}

/** Scans often share a name, a size and even a time, so some of the content counts too. @param {File} file */
async function fingerprint(file) {
  let hash = 0x811c9dc5;
  for (let sample = 0; sample <= 16; sample++) {
    const start = Math.floor((Math.max(file.size - 4096, 0) * sample) / 16);
    for (const byte of new Uint8Array(await read(file.slice(start, start + 4096)))) hash = Math.imul(hash ^ byte, 0x01000193);
  }
  return `${file.lastModified}-${hash >>> 0}`;
}

/** Repeats a request for as long as the network, the server or the sign-in is away. @param {Watcher} watcher @param {() => Promise<any>} request */
async function patiently(watcher, request) {
  for (let tries = 0; ; tries++) {
    try {
      const answer = await request();
      watcher.waiting("");
      return answer;
    } catch (error) {
      watcher.signal.throwIfAborted();
      if (!(error instanceof ApiError)) throw error;
      const hopeless = error.status === 507 || (error.status === 500 && tries > 4);
      if (hopeless || !(error.passing || error.status === 401)) throw error;
      watcher.waiting(error.message);
      for (let waited = 0; waited < Math.min(2 ** tries, 16) && !watcher.signal.aborted; waited++) await pause(500);
    }
  }
}

/** @param {unknown} error */
function shrunkFor(error) {
  if (!(error instanceof ApiError) || error.status !== 413 || partSize <= SMALLEST_PART) return false;
  partSize /= 2;
  return true;
}

/** @param {File} file @param {string} collection @param {Watcher} watcher */
async function sendParts(file, collection, watcher) {
  const { signal } = watcher;
  const facts = { collection, name: file.name, size: file.size, fingerprint: await fingerprint(file) };
  let upload = await patiently(watcher, () => api("POST", "/api/uploads/", facts, undefined, signal));
  const url = `/api/uploads/${upload.id}/`;
  watcher.began(upload.id);
  while (!upload.job) {
    const start = upload.received;
    watcher.sent(start);
    const part = new Blob([await read(file.slice(start, start + partSize))], { type: "application/octet-stream" });
    const progress = (/** @type {number} */ share) => watcher.sent(start + share * part.size);
    try {
      upload = await patiently(watcher, () => api("PUT", `${url}parts/${start}/`, part, progress, signal));
    } catch (error) {
      // The part had arrived, and only its answer was lost.
      if (error instanceof ApiError && error.status === 409) upload = await patiently(watcher, () => api("GET", url, undefined, undefined, signal));
      else if (!shrunkFor(error)) throw error;
    }
  }
}

/**
 * @param {File} file
 * @param {string} collection
 * @param {Watcher} watcher
 * @returns {Promise<string[]>} What a small zip's answer refuses. A worker adds a large file, and the page then tells.
 */
export async function send(file, collection, watcher) {
  while (file.size <= partSize) {
    const body = new FormData();
    body.append("file", new Blob([await read(file)]), file.name);
    const progress = (/** @type {number} */ share) => watcher.sent(share * file.size);
    try {
      return (await patiently(watcher, () => api("POST", `/api/collections/${collection}/upload/`, body, progress, watcher.signal))).refused;
    } catch (error) {
      if (!shrunkFor(error)) throw error;
    }
  }
  await sendParts(file, collection, watcher);
  return [];
}
