// The restore dialog: only a method that uses its seed can give several fills, and only some follow drawn lines.

import { find } from "../muralsite/dom.js";

const form = find("#restore form", HTMLFormElement);

function adjust() {
  const { dataset } = find("[name=method]:checked", HTMLInputElement, form);
  find("[name=count]", HTMLInputElement, form).disabled = !("seeded" in dataset);
  find("#restore-lines label").hidden = !("takesLines" in dataset);
  find("#restore-lines p").hidden = "takesLines" in dataset;
}

// While capturing, so that the cost is worked out afterwards.
form.addEventListener("input", adjust, true);
adjust();
