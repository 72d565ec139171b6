// What the comparison shows. It lives in the address's fragment, so that a link reopens the same view.

import { find } from "../muralsite/dom.js";

/**
 * @typedef {object} Layer
 * @property {string} id
 * @property {string} label
 * @property {string} [tiles] Missing until a rendering has been made.
 * @property {string} [request] Where to ask for it.
 * @property {string} [style]
 * @property {string} [version] The id of the layer that it renders, or its own.
 * @property {string} [outline]
 * @property {string} [figures]
 * @property {string} [parts]
 * @property {string} [ranking]
 * @property {string} [compose]
 * @property {boolean} [source] Whether a composite may take fills from it.
 */

export const ORIGINAL = "original";
export const MODES = [ORIGINAL, "curtain", "fade", "panes"];

/** @returns {{layers: Layer[], shown: string | null}} The server redraws this as versions come and go. */
export const offered = () => JSON.parse(find("#layers").textContent ?? "");

/** @param {string | null | undefined} id */
export const layer = (id) => offered().layers.find((each) => each.id === id);

const read = () => new URLSearchParams(location.hash.slice(1));
let state = read();
let saving = 0;

/** @param {string} name */
export const get = (name) => state.get(name) ?? "";

/** The address of the view as it stands. */
export function link() {
  const address = new URL(location.href);
  address.hash = state.toString().replaceAll("%2C", ",");
  return address;
}

/** Empty values are dropped. @param {Record<string, string | number>} changes */
export function remember(changes) {
  for (const [name, value] of Object.entries(changes)) value === "" ? state.delete(name) : state.set(name, String(value));
  // Browsers limit how often the address may change.
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState(null, "", link()), 150);
}

/** As `remember`, and redraw. @param {Record<string, string | number>} changes */
export function change(changes) {
  remember(changes);
  document.dispatchEvent(new Event("viewchange"));
}

addEventListener("hashchange", () => {
  state = read();
  change({});
  document.dispatchEvent(new Event("viewopen"));
});

/** The original shows first, unless the address asks for a version. */
export function mode() {
  if (offered().layers.length < 2) return ORIGINAL;
  if (MODES.includes(get("mode"))) return get("mode");
  return new URLSearchParams(location.search).has("version") && layer(offered().shown) ? "curtain" : ORIGINAL;
}

/** The version in hand: the one whose losses are stepped through, and whose outline the original wears. */
export const subject = () => layer(offered().shown);
