// Two panes on the halves of one picture. They share one view, so zooming or moving either does both.

import { findAll } from "../muralsite/dom.js";

const MOST_ZOOM = 8;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class LinkedPanes {
  // The view's corner, as shares of the crop.
  x = 0;
  y = 0;
  zoom = 1;
  /** @type {Map<number, [number, number]>} Where each finger was, as shares of its pane. */
  fingers = new Map();

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    for (const pane of findAll(".pane", root)) this.listen(pane);
  }

  /** Resolves once the picture is on the screen. @param {string} url */
  async show(url) {
    const images = [...this.root.querySelectorAll("img")];
    await Promise.all(images.map((image) => Object.assign(image, { src: url }).decode()));
    const { naturalWidth, naturalHeight } = images[0];
    this.root.style.setProperty("--width", `${naturalWidth / 2}px`);
    this.root.style.setProperty("--aspect", String(naturalWidth / 2 / naturalHeight));
    this.change(0);
    this.root.ariaBusy = "false";
    await new Promise(requestAnimationFrame);
  }

  hide() {
    this.root.ariaBusy = "true";
  }

  /** Zoom by `factor`, and bring what was at `from` in the pane to `to`. @param {number} factor */
  change(factor, from = [0.5, 0.5], to = from) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    [this.x, this.y] = [this.x, this.y].map((corner, axis) =>
      clamp(corner + from[axis] / this.zoom - to[axis] / zoom, 0, 1 - 1 / zoom),
    );
    this.zoom = zoom;
    for (const [name, value] of Object.entries({ x: this.x, y: this.y, zoom })) this.root.style.setProperty(`--${name}`, String(value));
    this.root.classList.toggle("zoomed", zoom > 1);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key in ARROWS) this.change(1, ARROWS[event.key].map((step) => step / 5), [0, 0]);
    else if (["+", "=", "-"].includes(event.key)) this.change(event.key === "-" ? 1 / 1.5 : 1.5);
    else return;
    event.preventDefault();
  }

  /** @param {HTMLElement} pane */
  listen(pane) {
    /** @param {MouseEvent} event @returns {[number, number]} */
    const at = ({ clientX, clientY }) => {
      const { left, top, width, height } = pane.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    pane.onwheel = (event) => {
      event.preventDefault();
      this.change(Math.exp(-event.deltaY / 300), at(event));
    };
    pane.ondblclick = (event) => this.change(this.zoom > 1 ? 0 : 3, at(event));
    pane.onpointerdown = (event) => {
      pane.setPointerCapture(event.pointerId);
      this.fingers.set(event.pointerId, at(event));
    };
    pane.onlostpointercapture = (event) => this.fingers.delete(event.pointerId);
    pane.onpointermove = (event) => {
      const [before, now] = [this.fingers.get(event.pointerId), at(event)];
      if (!before) return;
      const other = [...this.fingers.values()].find((finger) => finger !== before);
      this.fingers.set(event.pointerId, now);
      if (!other) return this.change(1, before, now);
      const [was, is] = [before, now].map(([x, y]) => Math.hypot(x - other[0], y - other[1]));
      if (was) this.change(is / was, other);
    };
  }
}
