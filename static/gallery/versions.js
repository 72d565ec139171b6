// Choosing a version redraws the panel without reloading, so the view stays where it is.

import { get, mode, ORIGINAL, remember } from "../inpaint_app/view.js";
import { refresh } from "../muralsite/live.js";

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-version]") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!link.ariaCurrent) {
    // Losses are numbered within one version.
    if (get("picks") && !confirm(gettext("Leave this version, and discard the fills that you chose for its losses?"))) return;
    remember({ loss: "", picks: "" });
  }
  remember({ mode: mode() === ORIGINAL ? "curtain" : mode(), over: "" });
  history.replaceState(null, "", link.href + location.hash);
  refresh();
});
