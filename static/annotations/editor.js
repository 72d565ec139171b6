// The mask editor's page: opens the mural, and keeps the stage in step with the panel.

import { complain, find, findAll } from "../muralsite/dom.js";
import { refresh } from "../muralsite/live.js";
import { beforeSending } from "../muralsite/site.js";
import "./aids.js";
import { comparison, stopComparing } from "./comparing.js";
import { held } from "./keys.js";
import "./lines.js";
import "./preview.js";
import { amount, announce, choose, chosen, control, events, mask, overlay, shownClasses, source, stage, sync, viewer } from "./studio.js";
import { polygon } from "./tools.js";

const remembered = findAll("[data-remember]").map(({ id }) => control(id));
/** @type {Record<string, string | boolean>} */
const memory = JSON.parse(localStorage.getItem("editor") ?? "{}");
for (const input of remembered.filter(({ id }) => id in memory)) {
  Object.assign(input, { [input.type === "checkbox" ? "checked" : "value"]: memory[input.id] });
}
addEventListener("pagehide", () => {
  const settings = remembered.map(({ id, type, checked, value }) => [id, type === "checkbox" ? checked : value]);
  localStorage.setItem("editor", JSON.stringify(Object.fromEntries(settings)));
});

// The server redraws the list of classes when a curator changes it, so the choices made in it are kept here.
let layer = "";
/** @type {(string | undefined)[]} */
let hidden = [];

function update() {
  const tool = chosen("tool");
  if (tool !== "polygon") polygon.cancel();
  stage.dataset.tool = held.has(" ") ? "pan" : tool;
  stage.classList.toggle("bare", held.has("q"));
  for (const option of findAll("[data-for]")) option.hidden = !option.dataset.for?.split(" ").includes(tool);
  find("#tool-name").textContent = find(`[name=tool][value=${tool}]`).ariaLabel;
  control("size-slider").value = String(Math.log2(amount("size")));
  find("#tolerance-value").textContent = String(amount("tolerance"));

  [layer, hidden] = [chosen("layer"), findAll("#classes li:not(:has(.eye :checked))").map(({ dataset }) => dataset.key)];
  const outlined = control("outline").checked && !comparison;
  overlay.show(comparison?.mask ?? mask, comparison?.palette ?? shownClasses(), outlined);
  overlay.canvas.style.opacity = outlined ? "1" : control("opacity").value;
}

document.addEventListener("input", ({ target }) => {
  if (target === control("size-slider")) control("size").value = String(Math.round(2 ** Number(control("size-slider").value)));
  announce("setting");
});
// Or the next key would be typed into the field.
stage.addEventListener("pointerenter", () => findAll(".panel input[type=number]:focus")[0]?.blur());
document.addEventListener("redrawn", () => {
  choose("layer", layer);
  for (const row of findAll("#classes li")) find(".eye input", HTMLInputElement, row).checked = !hidden.includes(row.dataset.key);
  // A revert or a consensus has changed the mask on the server.
  if ("ready" in stage.dataset) sync.catchUp();
  announce("setting");
});
events.addEventListener("setting", update);
beforeSending.push(() => {
  stopComparing();
  return sync.save();
});

// Colleagues' comments and verdicts, and the end of an approval once someone paints.
let [refreshedAt, edited] = [Date.now(), false];
events.addEventListener("edited", () => (edited = "ready" in stage.dataset));
events.addEventListener("saved", () => {
  const due = Date.now() - refreshedAt > 20_000 || (edited && find("#status").dataset.status === "approved");
  if (!due || document.hidden || sync.sketched.length) return;
  [refreshedAt, edited] = [Date.now(), false];
  refresh();
});

const opened = new Promise((resolve) => viewer.addOnceHandler("open", resolve));
viewer.open({ tileSource: source });
control("size").value = String(Math.max(4, Math.min(60, Math.round(Math.max(source.width, source.height) / 60))));
announce("setting");
Promise.all([opened, sync.open()]).then(
  () => {
    stage.dataset.ready = "";
    announce("setting");
  },
  (error) => {
    find("#unloaded").hidden = false;
    complain(error);
  },
);
