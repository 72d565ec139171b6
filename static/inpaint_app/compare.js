// The original and its versions: behind a curtain, faded together, or in panes that pan and zoom as one.

import { zoomControls } from "../annotations/viewer.js";
import { api } from "../muralsite/api.js";
import { complain, find, findAll, inform } from "../muralsite/dom.js";
import { refresh } from "../muralsite/live.js";
import { currentLoss, stepThroughLosses } from "./losses.js";
import { Pane } from "./pane.js";
import { change, get, layer, link, mode, offered, ORIGINAL, remember, subject } from "./view.js";

/** @typedef {import("./view.js").Layer} Layer */

const stage = find("#stage");
const handle = find("#curtain");
const controls = find("#controls", HTMLFormElement);
const frames = findAll(".pane");
/** @type {Pane[]} Made as they are needed. */
const panes = [];
/** @type {Set<string>} */
const requested = new Set();
/** @type {Pane} The one last touched, which the others follow. */
let leader;

/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (controls.elements.namedItem(name));
const share = () => Math.min(100, Math.max(0, Number(get("share") || 50) || 0));

/** @param {number} index */
function pane(index) {
  if (panes[index]) return panes[index];
  const made = (panes[index] = new Pane(frames[index], () => (index ? made.follow(leader) : openView())));
  for (const name of ["pointerdown", "wheel", "focusin"]) made.element.addEventListener(name, () => (leader = made), { capture: true, passive: true });
  made.viewer.addHandler("viewport-change", () => made === leader && panes.forEach((each) => each !== made && each.follow(made)));
  made.viewer.addHandler("after-resize", () => made !== leader && setTimeout(() => made.follow(leader)));
  made.viewer.addHandler("animation-finish", () => made === leader && made.ready && rememberBox());
  made.viewer.addHandler("canvas-click", ({ quick, position }) => quick && losses.choose(made.pointAt(position)));
  find("select", HTMLSelectElement, made.element).addEventListener("change", ({ target }) => {
    const ids = paneLayers().map((each) => each.id);
    change({ panes: ids.with(index, /** @type {HTMLSelectElement} */ (target).value).join() });
  });
  return made;
}

function rememberBox() {
  const { viewport } = leader.viewer;
  const home = viewport.getBounds().equals(viewport.getHomeBounds());
  remember({ box: home ? "" : leader.box.map((value) => Number(value.toFixed(2))).join() });
}

function openView() {
  const box = get("box").split(",").map(Number);
  leader = panes[0];
  if (box.length === 4 && box.every(Number.isFinite) && box[2] > 0 && box[3] > 0) leader.go(box);
  else if (get("loss")) losses.open();
  else leader.viewer.viewport.goHome(true);
}

/** @param {string} id @param {Layer} [otherwise] */
const chosen = (id, otherwise) => layer(id) ?? otherwise ?? offered().layers[0];

/** The original, the version in hand, the other versions and then the renderings, unless the address says. */
function paneLayers(count = 0) {
  const asked = get("panes").split(",").flatMap((id) => layer(id) ?? []);
  const { layers } = offered();
  const spare = [layers[0], subject(), ...layers.filter((each) => !each.style), ...layers].flatMap((each) => each ?? []);
  const unused = spare.filter((each, at) => spare.findIndex(({ id }) => id === each.id) === at && !asked.some(({ id }) => id === each.id));
  return [...asked, ...unused].slice(0, count || Math.min(4, Math.max(2, asked.length)));
}

/** A rendering that has not been made is asked for; the original stands in for it meanwhile. @param {Layer} shown */
function tilesOf({ id, tiles, request, style }) {
  if (request && !requested.has(id)) {
    requested.add(id);
    api("POST", request, { kind: style }).then(refresh, complain);
  }
  return tiles ?? offered().layers[0].tiles ?? "";
}

/** @param {Layer} shown */
const named = ({ label, tiles }) => (tiles ? label : interpolate(gettext("%s (being made)"), [label]));

/** @param {Layer[]} shown The last of them that has a fill gives the outline. */
const outline = (...shown) => (get("outline") && (shown.findLast((each) => each.outline) ?? subject())?.outline) || "";

/** @param {Element} select @param {Layer} shown */
function offer(select, shown) {
  const { layers } = offered();
  const options = layers.map((each) => new Option(each.id === shown.id ? named(each) : each.label, each.id));
  if (select.textContent !== options.map((each) => each.text).join("")) select.replaceChildren(...options);
  /** @type {HTMLSelectElement} */ (select).value = shown.id;
}

function draw() {
  if (!offered().layers.length) return;
  const now = mode();
  const shown = now === "panes" ? paneLayers() : [chosen(now === ORIGINAL ? ORIGINAL : get("under"))];
  const over = chosen(get("over"), subject());
  controls.hidden = offered().layers.length < 2;
  for (const element of findAll("[data-modes]")) element.hidden = !element.dataset.modes?.split(" ").includes(now);
  for (const [name, value] of Object.entries({ mode: now, share: share(), count: shown.length })) control(name).value = String(value);
  control("outline").checked = !!get("outline");
  offer(control("under"), shown[0]);
  offer(control("over"), over);

  find("#panes").dataset.count = String(shown.length);
  frames.forEach((frame, index) => (frame.hidden = index >= shown.length));
  shown.forEach((each, index) => {
    const caption = find(".caption", HTMLElement, frames[index]);
    caption.hidden = now !== "panes";
    offer(find("select", HTMLSelectElement, caption), each);
    find("small", HTMLElement, caption).textContent = each.figures ?? "";
    if (now === "curtain") pane(index).show([tilesOf(each), tilesOf(over), outline(each, over)], share() / 100);
    else if (now === "fade") pane(index).show([tilesOf(each), tilesOf(over), outline(each, over)], 0, share() / 100);
    else pane(index).show([tilesOf(each), "", outline(each)]);
    pane(index).mark(currentLoss()?.box);
  });
  if (leader.element.hidden) leader = panes[0];

  handle.hidden = now !== "curtain";
  handle.style.left = `${share()}%`;
  handle.ariaValueNow = String(Math.round(share()));
  findAll("span", handle).forEach((label, side) => (label.textContent = named(side ? over : shown[0])));
}

/** @param {number} to */
const moveCurtain = (to) => change({ share: Number(Math.min(100, Math.max(0, to)).toFixed(1)) });

handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
handle.addEventListener("pointermove", ({ pointerId, clientX }) => {
  const frame = stage.getBoundingClientRect();
  if (handle.hasPointerCapture(pointerId)) moveCurtain((100 * (clientX - frame.left)) / frame.width);
});
handle.addEventListener("keydown", (event) => {
  const to = { ArrowLeft: share() - 5, ArrowRight: share() + 5, Home: 0, End: 100 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  moveCurtain(to);
});

controls.addEventListener("input", ({ target }) => {
  const { name, value, checked } = /** @type {HTMLInputElement} */ (target);
  if (name === "count") change({ panes: paneLayers(Number(value)).map((each) => each.id).join() });
  else change({ [name]: name === "outline" ? (checked ? 1 : "") : value });
});

find("#share").addEventListener("click", () => {
  // Spelt out, so that a version made later does not change what the link shows.
  rememberBox();
  remember({ mode: mode(), ...(mode() === "panes" && { panes: paneLayers().map((each) => each.id).join() }) });
  const address = link();
  if (subject()?.compose) address.searchParams.set("version", subject()?.id ?? "");
  // The clipboard API is missing on plain HTTP, which is how many sites on a local network run.
  const field = document.body.appendChild(Object.assign(document.createElement("input"), { value: address.href, className: "unseen" }));
  field.select();
  inform(document.execCommand("copy") ? (find("#share").dataset.copied ?? "") : address.href);
  field.remove();
  find("#share").focus();
});

leader = pane(0);
const losses = stepThroughLosses((box) => leader.go(box, false));
zoomControls(leader.viewer, stage);
find(".zoom", HTMLElement, stage).addEventListener("click", () => (leader = panes[0]), true);
for (const name of ["viewchange", "redrawn"]) document.addEventListener(name, draw);
document.addEventListener("viewopen", openView);
draw();
