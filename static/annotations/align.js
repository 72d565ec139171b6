// Aligning another photograph: the same four spots are clicked on it and on the mural.

import { api } from "../muralsite/api.js";
import { complain, find, findAll } from "../muralsite/dom.js";
import { createViewer, pinned, pointAt, tileSource } from "./viewer.js";

const save = find("#align", HTMLButtonElement);
/** @type {number[][]} */
const before = JSON.parse(find("#points").textContent ?? "[]");

const sides = findAll(".side").map((side, index) => {
  const [viewer, layer] = [createViewer(find(".picture", HTMLElement, side)), find(".pins", HTMLElement, side)];
  const place = pinned(viewer, layer);
  /** @param {HTMLElement} pin @param {{x: number, y: number}} point */
  const put = (pin, point) => {
    Object.assign(pin.dataset, point);
    place();
  };
  /** @param {{x: number, y: number}} point */
  const add = (point) => {
    const pin = Object.assign(document.createElement("span"), { className: "pin", textContent: layer.children.length + 1 });
    let grip = { x: 0, y: 0 };
    pin.addEventListener("pointerdown", (event) => {
      pin.setPointerCapture(event.pointerId);
      const { x, y } = pointAt(viewer, event);
      grip = { x: Number(pin.dataset.x) - x, y: Number(pin.dataset.y) - y };
    });
    pin.addEventListener("pointermove", (event) => {
      if (!pin.hasPointerCapture(event.pointerId)) return;
      const { x, y } = pointAt(viewer, event);
      put(pin, { x: x + grip.x, y: y + grip.y });
    });
    layer.append(pin);
    put(pin, point);
  };
  viewer.addHandler("canvas-click", ({ quick, originalEvent }) => {
    if (quick && layer.children.length < 4) add(pointAt(viewer, /** @type {PointerEvent} */ (originalEvent)));
    update();
  });
  for (const point of before) add({ x: point[2 * index], y: point[2 * index + 1] });
  return { side, viewer, layer };
});

function update() {
  save.disabled = sides.some(({ layer }) => layer.children.length < 4);
  for (const { side, layer } of sides) find(".count", HTMLElement, side).textContent = interpolate(gettext("%s of 4"), [layer.children.length]);
}

function openWhenReady() {
  if (!("ready" in find("#building").dataset)) return document.addEventListener("redrawn", openWhenReady, { once: true });
  for (const { side, viewer } of sides) viewer.open({ tileSource: tileSource(side, side.dataset.tiles ?? "") });
}

find("#restart").addEventListener("click", () => {
  for (const { layer } of sides) layer.replaceChildren();
  update();
});
save.addEventListener("click", () => {
  const [here, there] = sides.map(({ layer }) => findAll(".pin", layer).map(({ dataset }) => [Number(dataset.x), Number(dataset.y)]));
  const points = here.map((point, index) => [...point, ...there[index]]);
  api("PUT", save.dataset.url ?? "", { points }).then(() => location.assign(save.dataset.then ?? ""), complain);
});
update();
openWhenReady();
