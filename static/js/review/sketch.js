// Lines, dots and labels that stay on their places in the 3D view. They are SVG, so following the pointer
// costs no new frame of the model.
import { byId, element } from "../dom.js";

const LABEL_HEIGHT_PX = 24;
const LETTER_PX = 7;
const HIDDEN_SHARE = 0.03; // Of the model's diagonal.
const MOST_FADING = 50;

export function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export class Sketch {
  #view;
  #model;
  #layers = new Map();
  #behind = new WeakMap(); // For each shape in this frame, whether the model hides it.

  constructor({ view, model }) {
    [this.#view, this.#model] = [view, model];
    view.addEventListener("drawn", () => {
      this.#behind = new WeakMap();
      this.#draw();
    });
  }

  /**
   * Replaces a layer's shapes. A shape may have `lines` and dashed `guides` (lists of points to join), a `face`,
   * `dots`, a `label` with its `anchor`, and a `tone`, which is a CSS class. Points are in the mission frame.
   */
  show(layer, shapes) {
    this.#layers.set(layer, shapes);
    this.#draw();
  }

  #draw() {
    const all = [...this.#layers.values()].flat();
    const canFade = all.length <= MOST_FADING;
    const shapes = all.map((shape) => (canFade && this.#isBehind(shape) ? { ...shape, tone: "behind" } : shape));
    byId("review-sketch").replaceChildren(...shapes.map((shape) => this.#figure(shape)));
    const taken = [];
    const labels = shapes.filter(({ label }) => label).flatMap((shape) => this.#label(shape, taken));
    byId("review-labels").replaceChildren(...labels);
  }

  /** Only a shape with no tone of its own fades. */
  #isBehind(shape) {
    const isHidden = (point) => {
      const pixel = this.#view.pixelOf(point);
      const ray = pixel && this.#view.rayAt(...pixel);
      const margin = HIDDEN_SHARE * this.#model.box.min.distanceTo(this.#model.box.max);
      return ray && this.#model.cast(ray)?.range < ray.origin.distanceTo(point) - margin;
    };
    if (shape.tone || !this.#model.box) return false;
    if (!this.#behind.has(shape)) this.#behind.set(shape, shape.dots.every(isHidden));
    return this.#behind.get(shape);
  }

  #figure({ lines = [], guides = [], face = [], dots = [], tone = "" }) {
    const group = svg("g", { class: tone });
    const pixelsOf = (points) => points.map((point) => this.#view.pixelOf(point));
    const path = (name, runs) => {
      const steps = runs.map(pixelsOf).flatMap((run) => run.map((at, i) => (at ? (run[i - 1] ? "L" : "M") + at : "")));
      return svg("path", { class: name, d: steps.join("") });
    };
    group.append(path("face", [face]), path("casing", lines), path("guide", guides), path("line", lines));
    for (const [cx, cy] of pixelsOf(dots).filter(Boolean)) group.append(svg("circle", { cx, cy, r: 4.5 }));
    return group;
  }

  /** A label that would cover an earlier one moves down. */
  #label({ label, anchor, tone = "" }, taken) {
    const pixel = this.#view.pixelOf(anchor);
    if (!pixel) return [];
    const place = { x: pixel[0], y: pixel[1], half: (label.length * LETTER_PX) / 2 + 8 };
    const covers = ({ x, y, half }) =>
      Math.abs(x - place.x) < half + place.half && Math.abs(y - place.y) < LABEL_HEIGHT_PX;
    while (taken.some(covers)) place.y += LABEL_HEIGHT_PX / 2;
    taken.push(place);
    const node = element("span", { className: tone }, label);
    Object.assign(node.style, { left: `${place.x}px`, top: `${place.y}px` });
    return [node];
  }
}
