// One of a mission's photos, in a corner of the view.
import { api } from "../api.js";
import { byId, setText } from "../dom.js";

export class PhotoInset {
  #figure = byId("review-photo");
  #image = byId("review-photo-image");
  #wanted = null;
  #loaded = null;
  #isFetching = false;

  constructor() {
    byId("review-photo-close").onclick = () => this.close();
    byId("review-photo-enlarge").onclick = ({ currentTarget }) => {
      currentTarget.ariaPressed = this.#figure.classList.toggle("is-large");
    };
    byId("review-photo-previous").onclick = () => this.#wanted.step(-1);
    byId("review-photo-next").onclick = () => this.#wanted.step(1);
    this.#figure.addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
  }

  /**
   * `path` is the photo's, or null for the `caption` alone. `mark` is a place in it, as shares of its width and height.
   * `step(by)` goes to a neighbour, and `onEnd` is called when the inset is closed or shows another owner's photo.
   */
  show(photo) {
    if (photo.onEnd !== this.#wanted?.onEnd) this.#wanted?.onEnd?.();
    this.#wanted = photo;
    if (!this.#isFetching) this.#catchUp();
  }

  close() {
    this.#wanted?.onEnd?.();
    this.#wanted = this.#loaded = null;
    this.#figure.hidden = true;
  }

  /** One request at a time: a fast replay skips photos, and leaves the browser's connections free for Land. */
  async #catchUp() {
    this.#isFetching = true;
    for (let photo = null; this.#wanted && photo !== this.#wanted;) {
      photo = this.#wanted;
      const { path } = photo;
      if (path && path !== this.#loaded?.path) this.#loaded = { path, problem: await this.#load(path) };
      if (this.#wanted) this.#describe(photo, path && this.#loaded.problem);
    }
    this.#isFetching = false;
  }

  /** Resolves to what went wrong, if anything. */
  async #load(path) {
    try {
      const url = URL.createObjectURL(await api.blob(path));
      URL.revokeObjectURL(this.#image.src);
      this.#image.src = url;
      await this.#image.decode();
      return "";
    } catch (error) {
      return error.status === undefined ? "This photo is damaged. Run the job again to get it back." : error.message;
    }
  }

  #describe({ path, caption, mark, step }, problem) {
    this.#figure.hidden = false;
    this.#image.parentElement.hidden = byId("review-photo-enlarge").hidden = !path || Boolean(problem);
    this.#figure.style.setProperty("--aspect", this.#image.naturalWidth / this.#image.naturalHeight || 1);
    setText(byId("review-photo-caption"), problem || caption);
    byId("review-photo-previous").hidden = byId("review-photo-next").hidden = !step;
    byId("review-photo-mark").hidden = !mark;
    if (mark) Object.assign(byId("review-photo-mark").style, { left: `${100 * mark[0]}%`, top: `${100 * mark[1]}%` });
  }
}

export const photoName = (name) => (/^\d+$/.test(name) ? `Frame ${name}` : name);
