/**
 * The one element that the page's template promises.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {new () => T} [kind]
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function find(selector, kind, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page has no ${selector}`);
  return /** @type {T} */ (element);
}

/** @param {string} selector @param {ParentNode} [root] */
export const findAll = (selector, root = document) =>
  [...root.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

/** Show a message until it is dismissed. @param {string} text */
export function inform(text, bad = false) {
  const toast = find("#toast");
  find("span", HTMLElement, toast).textContent = text;
  toast.classList.toggle("bad", bad);
  toast.showPopover();
}

/** @param {unknown} error */
export const complain = (error) => inform(reason(error), true);

/** Whether a key press belongs to a field or a dialog, and not to the page's shortcuts. @param {KeyboardEvent} event */
export const typing = ({ target }) =>
  target instanceof Element &&
  !!target.closest("dialog, textarea, input:not([type=range], [type=radio], [type=checkbox])");
