// The import dialog: says what a file would cover before anything is saved.

import { api } from "../muralsite/api.js";
import { find, reason } from "../muralsite/dom.js";

const form = find("#import form", HTMLFormElement);
const [list, problem, confirm] = [find("#coverage"), find(".error", HTMLElement, form), find(".primary", HTMLButtonElement, form)];
let turn = 0;

/** @param {string[]} lines */
const show = (lines) => list.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })));

async function check() {
  const [mine, fields] = [++turn, new FormData(form)];
  [confirm.disabled, problem.textContent] = [true, ""];
  if (!form.checkValidity()) return show([]);
  show([gettext("Reading the file…")]);
  fields.set("dry_run", "true");
  try {
    /** @type {{arrivals: {title: string, percent: number}[], labels: Record<string, string>, refused: string[]}} */
    const { arrivals, labels, refused } = await api("POST", form.dataset.api?.split(" ")[1] ?? "", fields);
    if (mine !== turn) return;
    const covers = arrivals.map(({ title, percent }) => interpolate(gettext("%s: covers %s%."), [title, percent < 0.01 ? "<0.01" : percent.toFixed(2)]));
    const moved = Object.entries(labels).filter(([label, name]) => label.toLowerCase() !== name.toLowerCase());
    const most = arrivals.some(({ percent }) => percent > 50) ? [gettext("That is most of the wall. If black marks the damage, tick “Invert”.")] : [];
    show([...most, ...moved.map((pair) => interpolate(gettext("“%s” is imported as %s."), pair)), ...covers]);
    [confirm.disabled, problem.textContent] = [false, refused.join("\n")];
  } catch (error) {
    if (mine !== turn) return;
    show([]);
    problem.textContent = reason(error);
  }
}

form.addEventListener("change", check);
check();
