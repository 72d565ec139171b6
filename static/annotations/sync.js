// Autosave. An edit waits in IndexedDB until the server has it, so it outlives a reload, a dropped
// network or an expired sign-in. The server applies each id once, so sending twice is harmless.

import { api, ApiError } from "../muralsite/api.js";
import { complain, reason } from "../muralsite/dom.js";
import { openDB } from "../vendor/idb/index.js";
import { fetchTiles, reversed } from "./mask.js";
import { tidy } from "./runs.js";

/** @typedef {import("./mask.js").Change} Change */
/** @typedef {{id: string, owner: string, changes: Change[]}} Edit */
/** @typedef {"saved" | "saving" | "offline" | "signed-out" | "refused"} State */

// Numbers in one request: growing a whole wall's mask would otherwise be more than a server accepts.
const MOST_NUMBERS = 300_000;

// crypto.randomUUID is missing on plain HTTP.
const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

const outbox = openDB("muralsite", 1, {
  upgrade(database) {
    const store = database.createObjectStore("edits", { autoIncrement: true });
    store.createIndex("owner", "owner");
    store.createIndex("id", "id");
  },
});

/** @param {Change[]} changes @returns {Change[][]} */
function portions(changes) {
  if (changes.reduce((sum, { runs }) => sum + runs.length, 0) <= MOST_NUMBERS) return [changes];
  return changes.flatMap((change) =>
    Array.from({ length: Math.ceil(change.runs.length / MOST_NUMBERS) }, (_, i) => [
      { ...change, runs: change.runs.slice(i * MOST_NUMBERS, (i + 1) * MOST_NUMBERS) },
    ]),
  );
}

export class Sync {
  /**
   * @param {string} url The mural's mask, in the API.
   * @param {string} set Which of its masks.
   * @param {string} user So that one person's waiting strokes are never sent as another's.
   * @param {import("./mask.js").Mask} mask
   * @param {(state: State, waiting: number, why: string) => void} onState
   */
  constructor(url, set, user, mask, onState) {
    this.url = url;
    this.set = set;
    this.owner = `${user} ${set}`;
    this.mask = mask;
    this.onState = onState;
    this.version = 0;
    /** @type {Edit[]} */
    this.waiting = [];
    /** @type {Change[]} The gesture in progress: shown, but not yet an edit. */
    this.sketched = [];
    /** @type {Promise<void> | undefined} */
    this.running = undefined;
    this.behind = false;
  }

  async open() {
    this.waiting = await (await outbox).getAllFromIndex("edits", "owner", this.owner);
    await this.pull();
    setInterval(() => (document.hidden ? this.trySaving() : this.catchUp()), 3000);
    addEventListener("online", () => this.catchUp());
    addEventListener("focus", () => this.catchUp());
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
    this.trySaving();
  }

  catchUp() {
    this.behind = true;
    this.trySaving();
  }

  /** @param {Change[]} changes */
  apply(changes) {
    return changes.map((change) => this.mask.apply(change)).filter((change) => change.runs.length);
  }

  /** @param {Change[]} changes */
  sketch(changes) {
    this.sketched.push(...this.apply(changes));
  }

  /** End the sketch, and return it as one change for each layer. @returns {Change[]} */
  gather() {
    const { sketched } = this;
    this.sketched = [];
    return [...new Map(sketched.map((change) => [change.layer, change.value]))].map(([layer, value]) => ({
      layer,
      value,
      runs: tidy(sketched.filter((change) => change.layer === layer).flatMap((change) => change.runs)),
    }));
  }

  /** Take the sketch off the mask, and return it. */
  lift() {
    const sketch = this.gather();
    this.apply(reversed(sketch));
    return sketch;
  }

  keep() {
    return this.queue(this.gather());
  }

  /** Apply changes here and queue them. Returns the parts that made a difference. @param {Change[]} changes */
  edit(changes) {
    const sketch = this.lift();
    const effective = this.apply(changes);
    this.sketch(sketch);
    return this.queue(effective);
  }

  /** @param {Change[]} effective */
  queue(effective) {
    if (!effective.length) return effective;
    for (const portion of portions(effective)) {
      const edit = { id: newId(), owner: this.owner, changes: portion };
      this.waiting.push(edit);
      outbox.then((database) => database.add("edits", edit)).catch(complain);
    }
    this.onState("saving", this.waiting.length, "");
    this.trySaving();
    return effective;
  }

  /** Resolves once the server holds every stroke. */
  save() {
    this.running ??= this.exchange().finally(() => (this.running = undefined));
    return this.running;
  }

  trySaving() {
    this.save().catch((error) => {
      const status = error instanceof ApiError ? error.status : 0;
      const refused = error instanceof ApiError && !error.passing;
      this.onState(status === 401 ? "signed-out" : refused ? "refused" : "offline", this.waiting.length, reason(error));
    });
  }

  async exchange() {
    while (this.waiting.length || this.behind) {
      if (!this.waiting.length) {
        await this.pull();
        continue;
      }
      const [{ id, changes }] = this.waiting;
      const { version } = await api("POST", `${this.url}edits/?set=${this.set}`, { id, changes });
      const database = await outbox;
      const key = await database.getKeyFromIndex("edits", "id", id);
      if (key) await database.delete("edits", key);
      this.waiting.shift();
      if (version === this.version + 1) this.version = version;
      // One that the server had applied before the last pull was wrongly laid over whatever came after it.
      else [this.version, this.behind] = [version <= this.version ? 0 : this.version, true];
    }
    this.onState("saved", 0, "");
  }

  /** Take the tiles that others changed, and lay our own waiting strokes back over them. */
  async pull() {
    const { version, tiles } = await fetchTiles(`${this.url}?set=${this.set}&since=${this.version}&lines=true`);
    // The first pull must lay the waiting strokes even on an empty mask.
    if (tiles.length || (!this.version && this.waiting.length)) {
      const sketch = this.lift();
      this.mask.replace(tiles);
      this.apply(this.waiting.flatMap((edit) => edit.changes));
      this.sketch(sketch);
    }
    [this.version, this.behind] = [version, false];
  }
}
