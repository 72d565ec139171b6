// Shows a comparison in the mask's place: what a revision changed, or where people disagree.

import { api } from "../muralsite/api.js";
import { complain, find, findAll } from "../muralsite/dom.js";
import { fetchTiles, Mask } from "./mask.js";
import { announce, source, stage, sync } from "./studio.js";

/** @type {{mask: Mask, palette: [string, string][]} | undefined} */
export let comparison;
let asked = 0;

export function stopComparing() {
  asked++;
  comparison = undefined;
  delete stage.dataset.comparing;
  announce("setting");
}

/** @param {DOMStringMap} button */
async function compare({ compare: url = "", legend = "", title = "" }) {
  const mine = ++asked;
  await sync.save();
  const mask = new Mask(source.width, source.height);
  mask.replace((await fetchTiles(url)).tiles);
  if (mine !== asked) return;
  // Most masks have no lines, and their legend need not speak of any.
  const wanted = (/** @type {HTMLElement} */ { dataset: { key = "" } }) => !key.startsWith("lines_") || mask.layers.has(key);
  const swatches = findAll(`#legend [data-legend=${legend}]`).filter(wanted);
  comparison = { mask, palette: swatches.map(({ dataset }) => [dataset.key ?? "", dataset.colour ?? ""]) };
  for (const swatch of findAll("#legend [data-legend]")) swatch.hidden = !swatches.includes(swatch);
  find("#legend b").textContent = title;
  stage.dataset.comparing = legend;
  announce("setting");
}

/** @param {HTMLElement} body */
async function showAgreement(body) {
  /** @type {{first: string, second: string, layer: string | null, name: string, iou: number | null, dice: number | null}[]} */
  const scores = await api("GET", body.dataset.url ?? "");
  const rows = scores.map(({ first, second, layer, name, iou, dice }) => {
    const row = document.createElement("tr");
    row.className = layer ? "quiet" : "";
    for (const text of [layer ? name : `${first} · ${second}`, iou?.toFixed(2), dice?.toFixed(2)]) row.insertCell().textContent = text ?? "–";
    return row;
  });
  body.replaceChildren(...rows);
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if (target.dataset.compare) compare(target.dataset).catch(complain);
  // Worked out only when asked for, since it reads every mask whole.
  if (target.matches("#agreement-section:not([open]) > summary")) for (const body of findAll("#agreement")) showAgreement(body).catch(complain);
});
find("#legend button").addEventListener("click", stopComparing);
