// The mask editor's page: tools, pointer and keys.

import { complain, find, findAll, typing } from "../muralsite/dom.js";
import { beforeSending } from "../muralsite/site.js";
import { History } from "./history.js";
import { Mask } from "./mask.js";
import { Overlay } from "./overlay.js";
import { dab, strokeRuns } from "./raster.js";
import { Sync } from "./sync.js";
import { createViewer, placement, tileSource, zoomControls } from "./viewer.js";

const stage = find("#stage");
const cursor = find("#cursor");
const controls = find("#controls", HTMLFormElement);
const { tiles = "", draft = "", user = "" } = stage.dataset;
/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (controls.elements.namedItem(name));

const colours = new Map(findAll("[data-colour]").map(({ dataset }) => [dataset.key ?? "", dataset.colour ?? ""]));
const source = tileSource(stage, tiles);
const viewer = createViewer(find("#viewer"));
const zoom = zoomControls(viewer, stage);
const mask = new Mask(source.width, source.height, [...colours.keys()]);
const overlay = new Overlay(find("#overlay", HTMLCanvasElement), viewer, mask, colours);
const sync = new Sync(draft, user, mask, showState, () => overlay.draw());
const history = new History((changes) => sync.edit(changes));

/** @type {{pointer: number, erasing: boolean, dabs: import("./raster.js").Dab[]} | undefined} */
let stroke;
/** @type {import("./raster.js").Dab | undefined} Where Shift draws a straight line from. */
let lastDab;
let spaceHeld = false;
let ready = false;

const brushSize = () => Math.max(1, Math.min(2000, Math.round(Number(control("size").value)) || 1));
const tool = () => (spaceHeld ? "pan" : control("tool").value);

/** @param {import("./sync.js").State} state @param {number} waiting @param {string} why */
function showState(state, waiting, why) {
  const kept = waiting
    ? interpolate(ngettext("%s stroke waits in this browser.", "%s strokes wait in this browser.", waiting), [waiting])
    : "";
  const status = find("#save-state");
  status.dataset.state = state;
  status.textContent = { saved: gettext("Saved"), saving: gettext("Saving…") }[String(state)] ?? `${why} ${kept}`;
  find("#sign-in-again").hidden = state !== "signed-out";
}

function update() {
  stage.dataset.tool = tool();
  overlay.canvas.style.opacity = control("opacity").value;
  control("size-slider").value = String(Math.log2(brushSize()));
  find("#undo", HTMLButtonElement).disabled = !history.done.length;
  find("#redo", HTMLButtonElement).disabled = !history.undone.length;
  sizeCursor();
}

function sizeCursor() {
  if (viewer.world.getItemCount()) cursor.style.width = `${brushSize() * placement(viewer).scale}px`;
}

/** @param {() => void} action */
function edit(action) {
  action();
  overlay.draw();
  update();
}

/** @param {PointerEvent} event */
function dabAt({ clientX, clientY }) {
  const { left, top, scale } = placement(viewer);
  const frame = stage.getBoundingClientRect();
  return dab((clientX - frame.left - left) / scale, (clientY - frame.top - top) / scale, brushSize());
}

/** The stroke in progress goes straight onto the overlay; tiles change only when it ends. @param {number} from */
function drawStroke(from) {
  if (!stroke) return;
  const { context } = overlay;
  context.globalCompositeOperation = stroke.erasing ? "destination-out" : "source-over";
  context.strokeStyle = colours.get(control("layer").value) ?? "";
  context.lineCap = context.lineJoin = "round";
  context.lineWidth = Math.max(2 * stroke.dabs[0].radius, 1 / placement(viewer).scale);
  context.beginPath();
  context.moveTo(stroke.dabs[from].x - 0.01, stroke.dabs[from].y);
  for (const { x, y } of stroke.dabs.slice(from)) context.lineTo(x, y);
  context.stroke();
}

/** @param {PointerEvent} event */
function press(event) {
  if (!ready || stroke || !(event.target instanceof Element) || !event.target.closest("#viewer")) return;
  const fingerPans = event.pointerType === "touch" && !control("finger").checked;
  // Button 5 is the other end of a pen.
  if (tool() === "pan" || fingerPans || ![0, 5].includes(event.button)) return;
  event.stopPropagation();
  stage.setPointerCapture(event.pointerId);
  viewer.canvas.focus({ preventScroll: true });
  const dabs = event.shiftKey && lastDab ? [dab(lastDab.x, lastDab.y, brushSize()), dabAt(event)] : [dabAt(event)];
  stroke = { pointer: event.pointerId, erasing: tool() === "eraser" || event.altKey || event.button === 5, dabs };
  drawStroke(0);
}

/** @param {PointerEvent} event */
function move(event) {
  const frame = stage.getBoundingClientRect();
  cursor.style.translate = `calc(${event.clientX - frame.left}px - 50%) calc(${event.clientY - frame.top}px - 50%)`;
  if (event.buttons === 4) {
    const delta = new OpenSeadragon.Point(-event.movementX, -event.movementY);
    viewer.viewport.panBy(viewer.viewport.deltaPointsFromPixels(delta), true);
  }
  if (stroke?.pointer !== event.pointerId) return;
  const from = stroke.dabs.length - 1;
  const between = event.getCoalescedEvents?.() ?? [];
  stroke.dabs.push(...(between.length ? between : [event]).map(dabAt));
  drawStroke(from);
}

/** @param {PointerEvent} event */
function release(event) {
  if (stroke?.pointer !== event.pointerId) return;
  const { dabs, erasing } = stroke;
  const runs = strokeRuns(dabs, mask.width, mask.height);
  const layers = erasing ? [...colours.keys()] : [control("layer").value];
  [stroke, lastDab] = [undefined, dabs.at(-1)];
  edit(() => history.perform(layers.map((layer) => ({ layer, value: !erasing, runs }))));
}

/** @param {number} factor */
function resize(factor) {
  const size = brushSize();
  const next = factor > 1 ? Math.ceil(size * factor) : Math.floor(size * factor);
  control("size").value = String(Math.max(1, Math.min(2000, next)));
}

/** @type {Record<string, () => void>} */
const keys = {
  b: () => (control("tool").value = "brush"),
  e: () => (control("tool").value = "eraser"),
  h: () => (control("tool").value = "pan"),
  x: () => (control("tool").value = control("tool").value === "eraser" ? "brush" : "eraser"),
  "[": () => resize(0.8),
  "]": () => resize(1.25),
  " ": () => (spaceHeld = true),
  q: () => (overlay.canvas.hidden = true),
  "?": () => find("#keys", HTMLDialogElement).showModal(),
  "ctrl+z": () => edit(() => history.undo()),
  "ctrl+shift+z": () => edit(() => history.redo()),
  "ctrl+y": () => edit(() => history.redo()),
  "ctrl+s": () => find("#keep-revision", HTMLFormElement).requestSubmit(),
  "ctrl+0": zoom.fit,
  "ctrl+1": zoom.actual,
  "ctrl+=": zoom.in,
  "ctrl+-": zoom.out,
};

addEventListener("keydown", (event) => {
  // AltGr, which many layouts need for brackets, reports itself as Ctrl and Alt.
  const ctrl = (event.ctrlKey || event.metaKey) && !event.altKey;
  const action = keys[(ctrl ? (event.shiftKey ? "ctrl+shift+" : "ctrl+") : "") + event.key.toLowerCase()];
  const pressingButton = event.key === " " && event.target instanceof HTMLButtonElement && !stage.matches(":hover");
  if (!action || typing(event) || pressingButton) return;
  event.preventDefault();
  action();
  update();
});

function letGo() {
  spaceHeld = overlay.canvas.hidden = false;
  edit(() => {});
}

addEventListener("keyup", (event) => [" ", "q"].includes(event.key.toLowerCase()) && letGo());
addEventListener("blur", letGo);
// In the capture phase, so that a press which paints never reaches the viewer.
stage.addEventListener("pointerdown", press, true);
stage.addEventListener("pointermove", move, true);
stage.addEventListener("pointerup", release, true);
stage.addEventListener("pointercancel", release, true);
controls.addEventListener("submit", (event) => event.preventDefault());
controls.addEventListener("input", ({ target }) => {
  if (target === control("size-slider")) control("size").value = String(Math.round(2 ** Number(control("size-slider").value)));
  update();
});
find("#undo").addEventListener("click", keys["ctrl+z"]);
find("#redo").addEventListener("click", keys["ctrl+y"]);
overlay.onDrawn = () => {
  drawStroke(0);
  sizeCursor();
};
beforeSending.push(() => sync.save());

control("size").value = String(Math.max(4, Math.round(Math.max(source.width, source.height) / 120)));
const opened = new Promise((resolve) => viewer.addOnceHandler("open", resolve));
viewer.open({ tileSource: source });
Promise.all([opened, sync.open()]).then(() => {
  ready = true;
  stage.dataset.ready = "";
  edit(() => {});
}, complain);
