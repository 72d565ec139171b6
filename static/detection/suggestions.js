// The editor's suggestions: their panel, and the tools that accept, reject and refine them.

import { keys } from "../annotations/keys.js";
import { dab, polygonRuns, strokeRuns } from "../annotations/raster.js";
import { area, both, bounds, tidy } from "../annotations/runs.js";
import { amount, announce, chosen, control, events, history, mask, remark, source, stage, viewer } from "../annotations/studio.js";
import { adding, painting, screenDistance, tracing } from "../annotations/tools.js";
import { placement } from "../annotations/viewer.js";
import { api } from "../muralsite/api.js";
import { complain, find, findAll } from "../muralsite/dom.js";
import { areaOf, around, DAMAGE, draw, INTACT, KINDS, marks, pieceAt, REJECTED, revise, shown } from "./layer.js";
import { current, follow, state, working } from "./proposal.js";

const { width, height } = source;
const on = () => control("suggest").checked;
const usable = () => on() && state.loaded && !stage.dataset.comparing;

/** The class that a kind goes into: its namesake, while that is offered and filled. @param {string} kind */
function classFor(kind) {
  const [namesake] = control("as-chosen").checked ? [] : findAll(`#classes [data-key=${kind}][data-fills]`);
  return namesake ?? findAll("#classes li:has([name=layer]:checked)")[0];
}

/** @param {number[]} runs Tidy. @param {boolean} accepted */
function decide(runs, accepted) {
  if (!runs.length) return remark(gettext("Nothing is suggested there."));
  /** @type {import("../annotations/mask.js").Change[]} */
  const changes = accepted ? [] : [{ layer: REJECTED, value: true, runs }];
  for (const kind of accepted ? KINDS : []) {
    const [row, part] = [classFor(kind), both(shown.around(kind, bounds(runs)), runs)];
    if (!row || !part.length) continue;
    // Nobody should paint what they cannot see.
    findAll(".eye input:not(:checked)", row)[0]?.click();
    changes.push({ layer: row.dataset.key ?? "", value: true, runs: part, origin: "suggestion" });
  }
  const count = history.perform(changes).reduce((sum, change) => sum + area(change.runs), 0);
  const message = accepted ? ngettext("%s pixel accepted.", "%s pixels accepted.", count) : ngettext("%s pixel rejected.", "%s pixels rejected.", count);
  remark(interpolate(message, [count.toLocaleString()]));
}

/** @param {import("../annotations/tools.js").Tool} tool @returns {typeof tool} */
const onceLoaded = (tool) => (start, event) => (usable() ? tool(start, event) : void remark(gettext("There are no suggestions yet.")));

painting.review = onceLoaded((start, event) =>
  tracing(start, (path) => {
    if (path.every((point) => screenDistance(point, start) < 5)) {
      return decide(pieceAt(start, Math.ceil(6 / placement(viewer).scale)), adding(event));
    }
    const inside = tidy(polygonRuns(path, width, height));
    decide(inside.length ? both(around(bounds(inside)), inside) : [], adding(event));
  }),
);

painting.teach = onceLoaded((start, event) => {
  const [size, damage] = [amount("size"), adding(event)];
  /** @param {import("../annotations/tools.js").Point[]} path */
  function finish(path) {
    const runs = strokeRuns(path.map(({ x, y }) => dab(x, y, size)), width, height);
    const changes = [{ layer: DAMAGE, value: damage, runs }, { layer: INTACT, value: !damage, runs }];
    history.perform(damage ? [...changes, { layer: REJECTED, value: false, runs }] : changes);
  }
  return tracing(start, finish, { band: size });
});

/** @param {string[]} layers */
const clear = (...layers) => history.perform(layers.map((layer) => ({ layer, value: false, runs: marks.around(layer, mask.frame) })));

const buttons = {
  "accept-all": () => usable() && decide(around(mask.frame), true),
  "reject-all": () => usable() && decide(around(mask.frame), false),
  unreject: () => clear(REJECTED),
  "clear-strokes": () => clear(DAMAGE, INTACT),
  "search-again": () => follow("POST"),
  "stop-search": () => api("POST", `${stage.dataset.jobs}${state.job?.id}/cancel/`).then(() => follow(), complain),
};
for (const [id, act] of Object.entries(buttons)) find(`#${id}`).addEventListener("click", act);
keys.m = () => control("suggest").click();

function words() {
  const { job, problem, unsaved, loaded, detector } = state;
  if (problem || unsaved) return problem || unsaved;
  if (working()) return job?.state === "queued" ? job.label : job?.kind === "find_damage" ? gettext("Looking for damage…") : gettext("Refining…");
  if (job && job.state !== "done") return job.error || job.label;
  if (!loaded) return gettext("Looking for damage…");
  const share = areaOf(shown, KINDS) / (width * height);
  const percent = share.toLocaleString(undefined, { style: "percent", maximumSignificantDigits: 2 });
  const text = share ? interpolate(gettext("%s is suggested, in stripes. None of it is masked until you accept it."), [percent]) : gettext("Nothing more is suggested at this sensitivity.");
  return detector ? `${text} (${detector})` : text;
}

let due = 0;

function showState() {
  const { job, problem, loaded } = state;
  const visible = {
    "proposal-controls": loaded,
    "proposal-progress": working(),
    "stop-search": state.mayCancel && job?.kind === "find_damage",
    "search-again": problem || (job && !working() && job.state !== "done"),
    unreject: areaOf(marks, [REJECTED]),
    "clear-strokes": areaOf(marks, [DAMAGE, INTACT]),
  };
  for (const [id, wanted] of Object.entries(visible)) find(`#${id}`).hidden = !wanted;
  // Nobody should accept what they have not been shown.
  for (const id of ["accept-all", "reject-all"]) find(`#${id}`, HTMLButtonElement).disabled = !current();
  find("#proposal-progress", HTMLProgressElement).value = job?.progress ?? 0;
  const [note, text] = [find("#proposal-state"), words()];
  if (note.textContent !== text) note.textContent = text;
  find("#suggestions").dataset.generation = current() && !working() ? String(state.generation) : "";
}

/** @param {import("../annotations/runs.js").Box} box */
function changed(box) {
  if (!state.loaded || !on()) return;
  revise(box);
  // Counting what is left reads every tile, which is too much for each move of a brush.
  clearTimeout(due);
  due = setTimeout(showState, 150);
}

const edited = mask.onChange;
marks.onChange = changed;
mask.onChange = (box) => {
  edited(box);
  changed(box);
};

let [wasOn, lastTool] = [false, ""];
events.addEventListener("proposal", showState);
events.addEventListener("setting", () => {
  const tool = chosen("tool");
  if (tool !== lastTool && ["review", "teach"].includes(tool)) control("suggest").checked = true;
  lastTool = tool;
  const canvas = find("#proposal");
  canvas.hidden = find("#suggesting").hidden = !on();
  if (on() && !wasOn) {
    revise(mask.frame);
    follow("POST");
    showState();
  }
  wasOn = on();
  if (!on()) return;
  /** @type {[string, string][]} */
  const palette = KINDS.map((kind) => [kind, classFor(kind)?.dataset.colour ?? "#ff2d95"]);
  draw([...palette, [DAMAGE, "#ff3000"], [INTACT, "#ffffff"]], control("outline").checked);
});
control("sensitivity").addEventListener("input", () => {
  showState();
  follow();
});
announce("setting");
