import { find, findAll } from "../muralsite/dom.js";

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.id !== "every-mural") return;
  for (const box of findAll("[name=murals]", find("#masks"))) Object.assign(box, { checked: target.checked });
});
