// Choosing a version redraws the panel without reloading, so the view stays where it is.

import { refresh } from "../muralsite/live.js";

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-version]") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  refresh();
});
