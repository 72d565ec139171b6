// Undo and redo. Each is one more edit, so it merges with a colleague's strokes like any other.

import { reversed } from "./mask.js";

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

  /** Returns the step, which is empty if nothing changed. @param {Change[]} changes */
  perform(changes) {
    return this.record(this.edit(changes));
  }

  /** @param {Change[]} effective Already applied. */
  record(effective) {
    if (effective.length) {
      this.undone = [];
      if (this.done.push(effective) > DEPTH) this.done.shift();
    }
    return effective;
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
    if (changes) to.push(this.edit(reversed(changes)));
  }
}
