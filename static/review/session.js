// A volunteer's dealings with the server. Every request is safe to repeat, so each is retried until it gets through.

import { api, ApiError } from "../muralsite/api.js";
import { find, pause } from "../muralsite/dom.js";

/** @typedef {{total: number, practice: number, unrated: number[], completion_code: string}} Progress */

/** @template T @param {() => Promise<T>} request @returns {Promise<T>} */
async function persistently(request) {
  for (let wait = 500; ; wait = Math.min(2 * wait, 5000)) {
    try {
      const answer = await request();
      find("#trouble").hidden = true;
      return answer;
    } catch (error) {
      if (!(error instanceof ApiError && error.passing)) throw error;
      find("#trouble").hidden = false;
      await pause(wait);
    }
  }
}

/** @param {string} url @returns {Promise<Blob>} */
const download = (url) =>
  persistently(async () => {
    const unreachable = () => Promise.reject(new ApiError(0));
    const response = await fetch(url, { signal: AbortSignal.timeout(90_000) }).catch(unreachable);
    if (!response.ok) throw new ApiError(response.status, await response.text());
    return response.blob().catch(unreachable);
  });

export class Session {
  /** @param {string} study Its key. @param {string} raters The API's path. */
  constructor(study, raters) {
    const query = new URLSearchParams(location.search);
    const [pid, id, session] = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"].map((name) => query.get(name) ?? "");
    this.identity = { study, prolific_pid: pid, prolific_study: id, prolific_session: session };
    this.raters = raters;
    this.slot = `rater ${study} ${pid}`;
    this.key = location.hash.slice(1) || localStorage.getItem(this.slot) || "";
  }

  get personalLink() {
    return `${location.origin}${location.pathname}#${this.key}`;
  }

  /** @param {string} method @param {string} [path] @param {object} [body] */
  send(method, path = "", body) {
    return persistently(() => api(method, `${this.raters}${this.key}/${path}`, body));
  }

  /** @returns {Promise<Progress | undefined>} Nothing for someone who has not enrolled, or has withdrawn. */
  async resume() {
    return this.key ? this.send("GET").catch(unlessGone) : undefined;
  }

  /** @param {string} expertise @returns {Promise<Progress>} */
  async enrol(expertise) {
    // Chosen and kept here, before it is sent, so that a lost answer cannot make a second rater.
    this.keep(crypto.getRandomValues(new BigUint64Array(3)).join("-"));
    const body = { ...this.identity, key: this.key, expertise, consent: true };
    const progress = await persistently(() => api("POST", this.raters, body));
    this.keep(progress.key);
    return progress;
  }

  /** @param {string} key */
  keep(key) {
    this.key = key;
    localStorage.setItem(this.slot, key);
  }

  /** @param {number} position */
  picture(position) {
    return download(`${this.raters}${this.key}/trials/${position}/picture/`);
  }

  /** @param {number} position @param {number[]} scores @param {number} milliseconds */
  vote(position, scores, milliseconds) {
    return this.send("PUT", `trials/${position}/`, { scores, milliseconds });
  }

  async withdraw() {
    await this.send("DELETE").catch(unlessGone);
    this.keep("");
  }
}

/** @param {unknown} error */
function unlessGone(error) {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
}

/** What a curator's preview runs on. It keeps nothing. */
export class Preview {
  /** @param {{practice: number, pictures: string[]}} plan */
  constructor(plan) {
    this.plan = plan;
  }

  /** @returns {Promise<Progress | undefined>} */
  async resume() {
    return undefined;
  }

  /** @returns {Promise<Progress>} */
  async enrol() {
    const { practice, pictures } = this.plan;
    return { total: pictures.length, practice, unrated: [...pictures.keys()], completion_code: "" };
  }

  /** @param {number} position */
  picture(position) {
    return download(this.plan.pictures[position]);
  }

  async vote() {}
}
