// A picture that the worker makes of the view, laid over the photograph.

import { api } from "../muralsite/api.js";
import { find, pause } from "../muralsite/dom.js";
import { stage, view, viewer } from "./studio.js";
import { placement } from "./viewer.js";

const { previews = "", jobs = "", set } = stage.dataset;

/** The finest tile level that the screen can show. */
export const finestLevel = () => Math.max(0, Math.floor(-Math.log2(placement(viewer).scale)));

export class Sheet {
  /** @param {string} id Of its <img>. @param {"fill" | "lines"} shows */
  constructor(id, shows) {
    this.picture = find(`#${id}`, HTMLImageElement);
    this.shows = shows;
    this.box = [0, 0, 0, 0];
    /** Counts changes, so that the answer to an outdated request is dropped. */
    this.turn = 0;
    viewer.addHandler("update-viewport", () => this.place());
  }

  place() {
    const { picture, box } = this;
    if (picture.hidden) return;
    const { left, top, scale } = placement(viewer);
    picture.style.transform = `translate(${left + box[0] * scale}px, ${top + box[1] * scale}px) scale(${(box[2] * scale) / picture.naturalWidth})`;
    picture.style.imageRendering = scale < 3 ? "auto" : "pixelated";
  }

  /**
   * Returns the level that it showed; null if there was nothing to show; and nothing if turn `mine` has passed.
   * @param {number} mine @param {{level: number, patient?: boolean}} request @param {() => void} [onSlow]
   */
  async show(mine, request, onSlow) {
    const { left, top, right, bottom } = view();
    let preview = await api("POST", previews, { mask: set, box: [left, top, right - left, bottom - top], shows: this.shows, ...request });
    for (let tries = 0; ["queued", "running"].includes(preview.job.state); tries++) {
      // It may have ended meanwhile, which is as good.
      if (mine !== this.turn) return void api("POST", `${jobs}${preview.job.id}/cancel/`).catch(() => {});
      if (tries === 15) onSlow?.();
      // Each question takes time from the worker, on a small machine.
      await pause(tries && tries < 15 && !request.patient ? 100 : 300);
      preview = await api("GET", `${previews}${preview.id}/`);
    }
    if (mine !== this.turn) return;
    if (preview.job.state !== "done") throw new Error(preview.job.error || preview.job.label);
    if (!preview.image) {
      this.picture.hidden = true;
      return null;
    }
    // Decoded aside, so that the picture before it stays up until then.
    const next = Object.assign(new Image(), { id: this.picture.id, alt: "", src: preview.image });
    await next.decode();
    if (mine !== this.turn) return;
    this.picture.replaceWith(next);
    [this.picture, this.box] = [next, preview.box];
    this.place();
    return /** @type {number} */ (preview.level);
  }
}
