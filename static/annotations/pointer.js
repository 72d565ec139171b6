// Who gets a press: a mouse or pen goes to the tool, and fingers to the viewer, which pans and pinches.

import { find } from "../muralsite/dom.js";
import { amount, control, events, sizeField, stage, viewer } from "./studio.js";
import { looking, painting, polygon } from "./tools.js";
import { placement, pointAt } from "./viewer.js";

const cursor = find("#cursor");
/** @type {{pointer: number, kind: string, gesture: import("./tools.js").Gesture} | undefined} */
let held;

/** @param {PointerEvent} event */
const point = (event) => ({ ...pointAt(viewer, event), pressure: event.pressure });

/** Returns whether there was anything to give up. */
export function abandon() {
  const any = Boolean(held ?? polygon.open);
  held?.gesture.cancel();
  held = undefined;
  polygon.cancel();
  return any;
}

/** @param {PointerEvent} event */
function press(event) {
  if (!("ready" in stage.dataset) || !(event.target instanceof Element) || !event.target.closest("#viewer")) return;
  // A second finger means a pinch; under a pen, it is only the side of the hand.
  if (held?.kind === "touch") return void abandon();
  if (held) return event.stopPropagation();
  const { tool = "", readOnly, comparing } = stage.dataset;
  const use = looking[tool] ?? (readOnly === undefined && !comparing ? painting[tool] : undefined);
  if (!use || (event.pointerType === "touch" && !(control("finger").checked && event.isPrimary))) return;
  if (![0, 5].includes(event.button)) return;
  event.stopPropagation();
  viewer.canvas.focus({ preventScroll: true });
  const gesture = use(point(event), event);
  if (!gesture) return;
  stage.setPointerCapture(event.pointerId);
  held = { pointer: event.pointerId, kind: event.pointerType, gesture };
}

/** @param {PointerEvent} event */
function move(event) {
  if (!("ready" in stage.dataset)) return;
  const frame = stage.getBoundingClientRect();
  if (event.pointerType !== "touch") {
    cursor.style.translate = `calc(${event.clientX - frame.left}px - 50%) calc(${event.clientY - frame.top}px - 50%)`;
  }
  if (event.buttons === 4) {
    const delta = new OpenSeadragon.Point(-event.movementX, -event.movementY);
    viewer.viewport.panBy(viewer.viewport.deltaPointsFromPixels(delta), true);
  }
  if (polygon.open) polygon.hover(point(event));
  if (held?.pointer !== event.pointerId) return;
  const between = event.getCoalescedEvents?.() ?? [];
  held.gesture.move((between.length ? between : [event]).map(point));
}

/** @param {PointerEvent} event */
function release(event) {
  if (held?.pointer !== event.pointerId) return;
  const { gesture } = held;
  held = undefined;
  gesture.end();
}

function sizeCursor() {
  if (viewer.world.getItemCount()) cursor.style.width = `${amount(sizeField()) * placement(viewer).scale}px`;
}

// In the capture phase, so that a press which paints never reaches the viewer.
stage.addEventListener("pointerdown", press, true);
stage.addEventListener("pointermove", move, true);
stage.addEventListener("pointerup", release, true);
stage.addEventListener("pointercancel", release, true);
viewer.addHandler("update-viewport", sizeCursor);
events.addEventListener("setting", sizeCursor);
