// Asks the server for a proposal, follows its jobs, and keeps the layer in step with the slider.

import { fetchTiles } from "../annotations/mask.js";
import { amount, announce, control, keepers, showHistory, stage } from "../annotations/studio.js";
import { Sync } from "../annotations/sync.js";
import { api } from "../muralsite/api.js";
import { find, reason } from "../muralsite/dom.js";
import { DAMAGE, INTACT, marks, propose, REJECTED } from "./layer.js";

const { url = "" } = find("#suggestions").dataset;
const { set = "", user = "" } = stage.dataset;

export const state = {
  /** @type {{id: string, kind: string, state: string, label: string, progress: number, error: string} | undefined} */
  job: undefined,
  mayCancel: false,
  generation: 0,
  detector: "",
  /** Whether the layer has its tiles. */
  loaded: false,
  problem: "",
  /** Why rejections and strokes have not reached the server, if they have not. */
  unsaved: "",
};
export const working = () => ["queued", "running"].includes(state.job?.state ?? "");

const keeper = new Sync(`${url}marks/`, set, `${user} marks`, marks, (saving, _waiting, why) => {
  state.unsaved = why;
  showHistory();
  // Also every few seconds, which brings in a colleague's refinements.
  if (saving === "saved") follow();
});
for (const layer of [REJECTED, DAMAGE, INTACT]) keepers.set(layer, keeper);

/** @type {Promise<void> | undefined} */
let opening;
/** By sensitivity, so that the slider is instant the second time. @type {Map<number, ReturnType<typeof fetchTiles>>} */
const fetched = new Map();
let [turn, timer, showing] = [0, 0, ""];

/** @param {"GET" | "POST"} method POST also starts whatever work is missing. */
export async function follow(method = "GET") {
  clearTimeout(timer);
  if (!control("suggest").checked) return;
  const mine = ++turn;
  try {
    const { job, may_cancel: mayCancel, generation, detector } = await api(method, url);
    if (mine !== turn) return;
    if (generation !== state.generation) fetched.clear();
    Object.assign(state, { job, mayCancel, generation, detector, problem: "" });
    if (working()) timer = setTimeout(follow, 400);
    await load();
  } catch (error) {
    state.problem = reason(error);
    fetched.clear();
  }
  announce("proposal");
}

async function load() {
  const sensitivity = amount("sensitivity");
  const wanted = () => `${state.generation} ${amount("sensitivity")}`;
  const asked = wanted();
  if (!state.generation || asked === showing) return;
  const tiles = fetched.get(sensitivity) ?? fetchTiles(`${url}tiles/?sensitivity=${sensitivity}`);
  fetched.set(sensitivity, tiles);
  opening ??= keeper.open().catch((error) => {
    opening = undefined;
    throw error;
  });
  const [answer] = await Promise.all([tiles, opening]);
  if (asked !== wanted() || asked === showing) return;
  [showing, state.loaded] = [asked, true];
  propose(answer.tiles);
}

/** Whether what is on show is what the slider says. */
export const current = () => state.loaded && showing.endsWith(` ${amount("sensitivity")}`);
