// The restore dialog: only a method that uses its seed can give several fills.

import { find } from "../muralsite/dom.js";

const form = find("#restore form", HTMLFormElement);

function adjust() {
  const seeded = "seeded" in find("[name=method]:checked", HTMLInputElement, form).dataset;
  find("[name=count]", HTMLInputElement, form).disabled = !seeded;
}

// While capturing, so that the cost is worked out afterwards.
form.addEventListener("input", adjust, true);
adjust();
