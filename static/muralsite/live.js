// Keeps a page current: [data-job] elements follow their jobs, and [data-live] regions are redrawn by the server.

import { find, findAll } from "./dom.js";

/** @type {WebSocket | undefined} */
let socket;
let refreshing = false;
let stale = false;
/** @type {WeakMap<Element, string>} What the server last sent for a region, before scripts touched it. */
const drawn = new WeakMap();

export async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale) {
      stale = false;
      const response = await fetch(location.href);
      if (!response.ok || response.redirected) return;
      redraw(new DOMParser().parseFromString(await response.text(), "text/html"));
    }
  } catch {
    setTimeout(refresh, 2000);
  } finally {
    refreshing = false;
  }
}

/** @param {Document} page */
function redraw(page) {
  for (const region of findAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh || fresh.outerHTML === drawn.get(region)) continue;
    drawn.set(fresh, fresh.outerHTML);
    region.replaceWith(fresh);
  }
  document.dispatchEvent(new Event("redrawn"));
  watch();
}

function watch() {
  const ids = findAll("[data-job]").map((element) => element.dataset.job);
  if (!ids.length) return;
  if (socket) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ watch: ids }));
    return;
  }
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/jobs/`);
  socket.onopen = watch;
  socket.onmessage = (event) => show(JSON.parse(event.data));
  socket.onclose = () => {
    socket = undefined;
    setTimeout(refresh, 1500);
  };
}

/** @param {{id: string, state?: string, label: string, progress: number}} job */
function show(job) {
  if (job.state !== "queued" && job.state !== "running") return refresh();
  for (const element of findAll(`[data-job="${job.id}"]`)) {
    const bar = find("progress", HTMLProgressElement, element);
    if (job.progress) bar.value = job.progress;
    else bar.removeAttribute("value");
    const percent = job.progress ? ` · ${Math.round(job.progress * 100)}%` : "";
    find(".job-label", HTMLElement, element).textContent = job.label + percent;
    // A running job may be adding things to the page.
    if (job.progress && "redraws" in element.dataset && job.progress !== lastProgress.get(job.id)) refresh();
  }
  lastProgress.set(job.id, job.progress);
}

/** @type {Map<string, number>} */
const lastProgress = new Map();

for (const region of findAll("[data-live]")) drawn.set(region, region.outerHTML);
const [ticking] = findAll("[data-refresh-seconds]");
if (ticking) setInterval(() => document.hidden || refresh(), 1000 * Number(ticking.dataset.refreshSeconds));
watch();
