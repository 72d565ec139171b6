// Autosave. An edit waits in IndexedDB until the server has it, so it outlives a reload, a dropped
// network or an expired sign-in. The server applies each id once, so sending twice is harmless.

import { api, ApiError } from "../muralsite/api.js";
import { complain, reason } from "../muralsite/dom.js";
import { openDB } from "../vendor/idb/index.js";

/** @typedef {import("./mask.js").Change} Change */
/** @typedef {{id: string, owner: string, changes: Change[]}} Edit */
/** @typedef {"saved" | "saving" | "offline" | "signed-out" | "refused"} State */

// crypto.randomUUID is missing on plain HTTP.
const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {string} text */
async function inflate(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const outbox = openDB("muralsite", 1, {
  upgrade(database) {
    const store = database.createObjectStore("edits", { autoIncrement: true });
    store.createIndex("owner", "owner");
    store.createIndex("id", "id");
  },
});

export class Sync {
  /**
   * @param {string} url The draft's, in the API.
   * @param {string} user So that one person's waiting strokes are never sent as another's.
   * @param {import("./mask.js").Mask} mask
   * @param {(state: State, waiting: number, why: string) => void} onState
   * @param {() => void} onChange Told when strokes from elsewhere have changed the mask.
   */
  constructor(url, user, mask, onState, onChange) {
    this.url = url;
    this.owner = `${user} ${url}`;
    this.mask = mask;
    this.onState = onState;
    this.onChange = onChange;
    this.version = 0;
    /** @type {Edit[]} */
    this.waiting = [];
    /** @type {Promise<void> | undefined} */
    this.running = undefined;
    this.behind = false;
  }

  async open() {
    this.waiting = await (await outbox).getAllFromIndex("edits", "owner", this.owner);
    await this.pull();
    const catchUp = () => {
      this.behind ||= !document.hidden;
      this.trySaving();
    };
    setInterval(catchUp, 3000);
    addEventListener("online", catchUp);
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
    this.trySaving();
  }

  /** Apply changes here and queue them. Returns the parts that made a difference. @param {Change[]} changes */
  edit(changes) {
    const effective = changes.map((change) => this.mask.apply(change)).filter((change) => change.runs.length);
    if (effective.length) {
      const edit = { id: newId(), owner: this.owner, changes: effective };
      this.waiting.push(edit);
      outbox.then((database) => database.add("edits", edit)).catch(complain);
      this.onState("saving", this.waiting.length, "");
      this.trySaving();
    }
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
      const { version } = await api("POST", `${this.url}edits/`, { id, changes });
      if (version === this.version + 1) this.version = version;
      else this.behind = true;
      const database = await outbox;
      const key = await database.getKeyFromIndex("edits", "id", id);
      if (key) await database.delete("edits", key);
      this.waiting.shift();
    }
    this.onState("saved", 0, "");
  }

  /** Take the tiles that others changed, and lay our own waiting strokes back over them. */
  async pull() {
    /** @type {{version: number, tiles: {layer: string, column: number, row: number, bits: string}[]}} */
    const { version, tiles } = await api("GET", `${this.url}?since=${this.version}`);
    const bits = await Promise.all(tiles.map((tile) => inflate(tile.bits)));
    tiles.forEach(({ layer, column, row }, index) => this.mask.replace(layer, column, row, bits[index]));
    for (const change of this.waiting.flatMap((edit) => edit.changes)) this.mask.apply(change);
    [this.version, this.behind] = [version, false];
    if (this.mask.dirty.size) this.onChange();
  }
}
