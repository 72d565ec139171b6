// Undo and redo. Each is one more edit, so it merges with a colleague's strokes like any other.

/** @typedef {import("./mask.js").Change} Change */

const DEPTH = 500;

export class History {
  /** @param {(changes: Change[]) => Change[]} edit Applies changes, and returns what made a difference. */
  constructor(edit) {
    this.edit = edit;
    /** @type {Change[][]} */
    this.done = [];
    /** @type {Change[][]} */
    this.undone = [];
  }

  /** @param {Change[]} changes */
  perform(changes) {
    const effective = this.edit(changes);
    if (!effective.length) return;
    this.undone = [];
    if (this.done.push(effective) > DEPTH) this.done.shift();
  }

  undo() {
    this.reverse(this.done, this.undone);
  }

  redo() {
    this.reverse(this.undone, this.done);
  }

  /** @param {Change[][]} from @param {Change[][]} to */
  reverse(from, to) {
    const changes = from.pop();
    if (changes) to.push(this.edit(changes.toReversed().map((change) => ({ ...change, value: !change.value }))));
  }
}
