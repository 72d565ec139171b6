// A volunteer's way through a study, from consent to thanks.

import { find, findAll, pause, reason, typing } from "../muralsite/dom.js";
import { ask, DOUBLE_CLICK_MS, press } from "./scale.js";
import { Preview, Session } from "./session.js";
import { LinkedPanes } from "./zoom.js";

const { study = "", raters = "", state } = find("#study").dataset;
const plan = JSON.parse(find("#preview").textContent ?? "");
const session = plan ? new Preview(plan) : new Session(study, raters);
const panes = new LinkedPanes(find("#pair"));
const bar = find("#progress", HTMLProgressElement);

/** @param {string} id */
function show(id) {
  // Whatever was under way when they withdrew must not bring a trial back.
  if (!find(`#${id}`).hidden || !find("#withdrawn").hidden) return;
  for (const section of findAll("#study > section")) section.hidden = section.id !== id;
  bar.hidden = find("#count").hidden = id !== "trial";
  findAll(`#${id} h1`)[0]?.focus();
}

/** @param {string} selector @param {string} [type] */
const happens = (selector, type = "click") =>
  new Promise((resolve) => find(selector).addEventListener(type, (event) => resolve(event.preventDefault())));

async function welcome() {
  show("consent");
  await happens("#agree");
  show("instructions");
  await happens("#enrol", "submit");
  show("loading");
  return session.enrol(find("#enrol :checked", HTMLInputElement).value);
}

/** @param {import("./session.js").Progress} progress */
async function rate({ total, practice, unrated }) {
  let coming = session.picture(unrated[0]);
  let blank = Promise.resolve();
  for (const [index, position] of unrated.entries()) {
    if (index && position === practice) {
      show("ready");
      await happens("#begin");
    }
    show("trial");
    find("#count").textContent =
      position < practice
        ? interpolate(gettext("Practice %s of %s"), [position + 1, practice])
        : interpolate(gettext("%s of %s"), [position - practice + 1, total - practice]);
    bar.value = position / total;
    const url = URL.createObjectURL(await coming);
    if (index + 1 < unrated.length) coming = session.picture(unrated[index + 1]);
    // Its failure is met on its own turn.
    coming.catch(() => {});
    await blank;
    await panes.show(url);
    const shownAt = performance.now();
    const scores = await ask();
    const milliseconds = Math.round(performance.now() - shownAt);
    // A moment of grey marks the change of picture, and swallows a double click.
    panes.hide();
    blank = pause(DOUBLE_CLICK_MS);
    URL.revokeObjectURL(url);
    await session.vote(position, scores, milliseconds);
  }
}

/** @param {string} code Prolific's, for those who came from there. */
function thank(code) {
  find("#completion").hidden = !code;
  find("#completion b").textContent = code;
  find("#completion a", HTMLAnchorElement).href = `https://app.prolific.com/submissions/complete?cc=${code}`;
  find("#afterwards").hidden = session instanceof Preview;
  find("#hand-over").hidden = !!code;
  if (session instanceof Session) find("#afterwards input", HTMLInputElement).value = session.personalLink;
  show("thanks");
}

async function run() {
  let progress = await session.resume();
  find("#leave").hidden = !progress;
  if (state !== "open" && (!progress || progress.unrated.length)) {
    if (state !== "closed") setTimeout(() => location.reload(), state === "draft" ? 15_000 : 2000);
    return show("unavailable");
  }
  progress ??= await welcome();
  find("#leave").hidden = session instanceof Preview;
  if (progress.unrated.length) await rate(progress);
  thank((await session.resume())?.completion_code ?? "");
}

/** @param {unknown} error */
function stop(error) {
  find("#reason").textContent = reason(error);
  show("stopped");
}

addEventListener("keydown", (event) => {
  if (find("#trial").hidden || typing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  press(event);
  panes.press(event);
});
if (session instanceof Session) {
  find("#withdraw").addEventListener("click", () =>
    session.withdraw().then(() => {
      show("withdrawn");
      find("#leave").hidden = true;
    }, stop),
  );
  find("#hand-over").addEventListener("click", () => {
    session.keep("");
    location.assign(location.pathname);
  });
}
run().catch(stop);
