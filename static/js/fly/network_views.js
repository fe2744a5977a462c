// What the networks see: a picture for each, with its verdict.
import { element, setText } from "../dom.js";
import * as format from "../format.js";

const TITLES = { depth: "Depth", left: "Left", front: "Front", right: "Right", back: "Back", drones: "Other drones" };
const STALE_S = 3;

class Figure {
  #canvas;
  #verdict = element("span");
  #drawn = null;
  #isDecoding = false;

  constructor(name, title) {
    this.#canvas = element("canvas", { role: "img", ariaLabel: `${title}, as the network sees it` });
    const caption = element("figcaption", {}, element("b", {}, title), this.#verdict);
    this.node = element("figure", { hidden: true }, this.#canvas, caption);
    this.node.dataset.name = name;
  }

  show(view, isFlying) {
    this.node.hidden = !view;
    if (!view) return;
    const isStale = !isFlying || ageOf(view) > STALE_S;
    this.node.classList.toggle("stale", isStale);
    this.node.classList.toggle("alarming", view.alarming && !isStale);
    setText(this.#verdict, !isFlying ? "ended" : isStale ? `${format.seconds(ageOf(view))} old` : view.caption);
    if (view !== this.#drawn && !this.#isDecoding) this.#draw(view);
  }

  async #draw(view) {
    [this.#drawn, this.#isDecoding] = [view, true];
    const picture = await createImageBitmap(new Blob([view.jpeg], { type: "image/jpeg" })).catch(() => null);
    this.#isDecoding = false;
    if (!picture) return;
    const { width, height } = picture;
    Object.assign(this.#canvas, { width, height }).getContext("2d").drawImage(picture, 0, 0);
    picture.close();
  }
}

const ageOf = (view) => (performance.now() - view.sinceMs) / 1000;

export class NetworkViews {
  #figures = Object.entries(TITLES).map(([name, title]) => [name, new Figure(name, title)]);
  #note;

  constructor(section) {
    this.#note = section.querySelector(".note");
    section.querySelector(".figures").append(...this.#figures.map(([, figure]) => figure.node));
  }

  show(flight) {
    for (const [name, figure] of this.#figures) figure.show(flight.views.get(name), flight.flying);
    const isWaiting = [...flight.views.values()].every(({ name, alarming }) => name === "drones" && !alarming);
    setText(this.#note, !isWaiting ? "" : flight.flying ? "Waiting for the first picture" : "No pictures");
  }
}
