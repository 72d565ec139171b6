// Lines drawn over the picture while a tool is at work: a lasso's path, a rough stroke, a ruler.

import { find } from "../muralsite/dom.js";
import { viewer } from "./studio.js";
import { placement } from "./viewer.js";

const sheet = find("#guides", SVGSVGElement);

viewer.addHandler("update-viewport", () => {
  if (!viewer.world.getItemCount()) return;
  const { left, top, scale } = placement(viewer);
  sheet.firstElementChild?.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
});

/** A hairline, or with `width` a band that many of the photograph's pixels wide. */
export function guide(width = 0) {
  const line = document.createElementNS("http://www.w3.org/2000/svg", "g");
  // Dark under light, so that it shows on any paint.
  line.innerHTML = width ? `<polyline class="band" stroke-width="${width}"/>` : '<polyline/><polyline class="dashes"/>';
  sheet.firstElementChild?.append(line);
  return {
    /** @param {{x: number, y: number}[]} points */
    through(points) {
      const text = [points[0], ...points].map(({ x, y }) => `${x},${y}`).join(" ");
      for (const part of line.children) part.setAttribute("points", text);
    },
    remove: () => line.remove(),
  };
}
