// Moving a draft's crop, on an overview of its mural.

import { find } from "../muralsite/dom.js";

const dialog = find("#move", HTMLDialogElement);
const overview = find("#overview");
const [left, top] = ["left", "top"].map((name) => find(`[name=${name}]`, HTMLInputElement, dialog));
let [width, height, wallWidth, wallHeight] = [0, 0, 1, 1];

function draw() {
  const shares = { left: +left.value / wallWidth, top: +top.value / wallHeight, width: width / wallWidth, height: height / wallHeight };
  for (const [name, share] of Object.entries(shares)) find("#overview div").style.setProperty(name, `${100 * share}%`);
}

/** @param {PointerEvent} event */
function centreOn({ buttons, clientX, clientY }) {
  if (!buttons) return;
  const frame = overview.getBoundingClientRect();
  /** @param {HTMLInputElement} input @param {number} value */
  const set = (input, value) => (input.valueAsNumber = Math.round(Math.min(Math.max(value, 0), +input.max)));
  set(left, ((clientX - frame.left) / frame.width) * wallWidth - width / 2);
  set(top, ((clientY - frame.top) / frame.height) * wallHeight - height / 2);
  draw();
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.crop) return;
  const { crop, overview: picture = "", place = "" } = target.dataset;
  [left.valueAsNumber, top.valueAsNumber, width, height, wallWidth, wallHeight] = place.split(" ").map(Number);
  [left.max, top.max] = [wallWidth - width, wallHeight - height].map(String);
  overview.style.setProperty("--aspect", String(wallWidth / wallHeight));
  find("img", HTMLImageElement, overview).src = picture;
  find("form", HTMLFormElement, dialog).dataset.api = `PATCH ${crop}`;
  find(".error", HTMLElement, dialog).textContent = "";
  draw();
  dialog.showModal();
});
overview.onpointerdown = overview.onpointermove = centreOn;
dialog.addEventListener("input", draw);
