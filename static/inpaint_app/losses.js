// Stepping from one loss of the version in hand to the next: in reading order, or the worst fill first.

import { api } from "../muralsite/api.js";
import { complain, find, findAll, inform, pause, typing } from "../muralsite/dom.js";
import { change, get, subject } from "./view.js";

/** @typedef {{number: number, box: number[], pixels: number, filled: number, version: string | null}} Loss */

// The least that is shown around a speck, in the photograph's pixels.
const LEAST_VIEW = 160;

const bar = find("#losses");
const order = find("select", HTMLSelectElement, bar);
/** @type {Loss[]} In the order of stepping. */
let losses = [];
let loaded = "";
let loading = Promise.resolve();

export const currentLoss = () => losses.find(({ number }) => number === Number(get("loss")));

/** @param {number[]} one @param {number[]} other The share of their union that two boxes have in common. */
function overlap([ax, ay, aw, ah], [bx, by, bw, bh]) {
  const common = Math.max(0, Math.min(ax + aw, bx + bw) - Math.max(ax, bx)) * Math.max(0, Math.min(ay + ah, by + bh) - Math.max(ay, by));
  return common / (aw * ah + bw * bh - common);
}

/** Each judged box names the loss that it fits best. Those that were not judged come last. @param {Loss[]} found @param {string} url */
async function worstFirst(found, url) {
  /** @type {{losses: {box: number[]}[]}} */
  let judged = await api("GET", url);
  if (!judged.losses.length) {
    inform(gettext("This version’s losses are being judged. They will be ordered when a worker has finished."));
    let job = await api("POST", url);
    for (; ["queued", "running"].includes(job.state); job = await api("GET", `/api/jobs/${job.id}/`)) await pause(1000);
    if (job.error) complain(job.error);
    judged = await api("GET", url);
  }
  const ranked = judged.losses.map(({ box }) => found.reduce((best, each) => (overlap(each.box, box) > overlap(best.box, box) ? each : best)));
  return [...new Set([...ranked, ...found])];
}

/** @param {string} wanted @param {string} [parts] @param {string} [ranking] */
async function load(wanted, parts, ranking) {
  /** @type {Loss[]} */
  let found = parts ? await api("GET", parts) : [];
  if (ranking) found = await worstFirst(found, ranking);
  if (wanted !== loaded) return;
  losses = found;
  change({});
}

function draw() {
  const { parts, ranking } = subject() ?? {};
  const sorting = get("order") === "worst" ? ranking : undefined;
  if (loaded !== `${parts} ${sorting}`) {
    [loaded, losses] = [`${parts} ${sorting}`, []];
    loading = load(loaded, parts, sorting).catch(complain);
  }
  const loss = currentLoss();
  bar.hidden = !losses.length;
  order.hidden = !ranking;
  order.value = sorting ? "worst" : "";
  find("span", HTMLElement, bar).textContent = loss
    ? interpolate(gettext("Loss %s of %s"), [loss.number, losses.length])
    : interpolate(ngettext("%s loss", "%s losses", losses.length), [losses.length]);
}

/** @param {(box: number[]) => void} goTo */
export function stepThroughLosses(goTo) {
  function frame() {
    const box = currentLoss()?.box;
    if (!box) return;
    const { dataset } = find("#stage");
    const [[left, width], [top, height]] = [dataset.width, dataset.height].map(Number).map((whole, axis) => {
      const side = Math.min(whole, Math.max(LEAST_VIEW, 1.7 * box[axis + 2]));
      return [Math.max(0, Math.min(whole - side, box[axis] + (box[axis + 2] - side) / 2)), side];
    });
    goTo([left, top, width, height]);
  }

  /** @param {number} by */
  function step(by) {
    const loss = currentLoss();
    const next = losses.at(loss ? (losses.indexOf(loss) + by) % losses.length : Math.min(0, by));
    if (!next) return;
    change({ loss: next.number });
    frame();
  }

  for (const button of findAll("[data-step]", bar)) button.addEventListener("click", () => step(Number(button.dataset.step)));
  addEventListener("keydown", (event) => {
    const by = { "[": -1, "]": 1 }[event.key];
    if (by && !typing(event) && !event.metaKey) step(by);
  });
  order.addEventListener("change", async () => {
    change({ order: order.value, loss: "" });
    await loading;
    step(1);
  });
  for (const name of ["viewchange", "redrawn"]) document.addEventListener(name, draw);
  draw();

  return {
    open: () => loading.then(frame),
    /** The smallest loss whose box holds this point, or none. @param {{x: number, y: number}} point */
    choose({ x, y }) {
      const under = losses.filter(({ box }) => x >= box[0] - 2 && x <= box[0] + box[2] + 2 && y >= box[1] - 2 && y <= box[1] + box[3] + 2);
      change({ loss: under.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3])[0]?.number ?? "" });
    },
  };
}
