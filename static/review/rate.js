// A volunteer's trials. The browser keeps only their key, so reopening the link resumes.

import { api, ApiError } from "../muralsite/api.js";
import { complain, find, findAll } from "../muralsite/dom.js";

const { study = "", raters = "" } = find("#study").dataset;
const scale = find("#scale", HTMLFieldSetElement);
const SIDES = ["damaged", "restored"];

/** @type {{key: string, total: number, unrated: number[]}} */
let rater;

/** @param {string} id */
const showOnly = (id) => findAll("#study > section").forEach((section) => (section.hidden = section.id !== id));
/** @param {number} position @param {string} [side] */
const trialUrl = (position, side) => `${raters}${rater.key}/trials/${position}/${side ? `${side}/` : ""}`;

async function next() {
  const [position, following] = rater.unrated;
  if (position === undefined) return showOnly("thanks");
  showOnly("trial");
  const done = rater.total - rater.unrated.length;
  find("#count").textContent = interpolate(gettext("%s of %s"), [done + 1, rater.total]);
  find("#trial progress", HTMLProgressElement).value = done / rater.total;
  const images = SIDES.map((side) => Object.assign(find(`#${side}`, HTMLImageElement), { src: trialUrl(position, side) }));
  // No vote before both pictures show.
  await Promise.all(images.map((image) => image.decode())).catch(() => {
    throw new Error(gettext("The pictures could not be loaded. Reload the page to go on where you stopped."));
  });
  scale.disabled = false;
  if (following !== undefined) for (const side of SIDES) new Image().src = trialUrl(following, side);
}

/** @param {number} score */
async function vote(score) {
  if (scale.disabled) return;
  scale.disabled = true;
  try {
    await api("PUT", trialUrl(rater.unrated[0]), { score });
    rater.unrated.shift();
  } catch (error) {
    complain(error);
  }
  await next().catch(complain);
}

async function start() {
  rater = await api("POST", raters, { study });
  localStorage.setItem(`rater ${study}`, rater.key);
  await next();
}

async function resume() {
  const key = localStorage.getItem(`rater ${study}`);
  try {
    if (key) rater = await api("GET", `${raters}${key}/`);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  }
  return rater ? next() : showOnly("welcome");
}

find("#start").addEventListener("click", ({ detail }) => detail > 1 || start().catch(complain));
// The second click of a double click would otherwise vote on the next picture unseen.
scale.addEventListener("click", ({ target, detail }) => {
  if (target instanceof HTMLButtonElement && detail < 2) vote(Number(target.value));
});
addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey }) => {
  if (/^\d$/.test(key) && !repeat && !ctrlKey && !metaKey) vote(Number(key) || 10);
});
resume().catch(complain);
