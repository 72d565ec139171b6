// Offers the values already in the catalogue, once someone reaches a field that takes them.

import { api } from "../muralsite/api.js";
import { complain, find } from "../muralsite/dom.js";

const holder = find("#suggestions");
let asked = false;

document.addEventListener("focusin", async ({ target }) => {
  if (asked || !(target instanceof Element) || !target.matches("[list^=values-]")) return;
  asked = true;
  /** @type {Record<string, string[]>} */
  const values = await api("GET", holder.dataset.url ?? "").catch(complain);
  for (const [name, each] of Object.entries(values ?? {})) {
    const list = Object.assign(document.createElement("datalist"), { id: `values-${name}` });
    list.append(...each.map((value) => new Option("", value)));
    holder.append(list);
  }
});
