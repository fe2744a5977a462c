// A box over the video, drawn by dragging, with two corners that move by pointer or by the arrow keys.
import { byId } from "../dom.js";

const FIRST = { left: 0.25, top: 0, right: 0.75, bottom: 0.3 }; // From the ground, the horizon is near the top.
const STEP = 0.01;
const LONG_STEP = 0.05;
const DRAG_PX = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

export class Box {
  /** As shares of the picture's width and height. */
  edges = FIRST;
  #node = byId("connect-box");
  #view = byId("connect-view");
  #drag = null;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#view.onpointerdown = (event) => this.#grab(event);
    this.#view.onpointermove = (event) => this.#pull(event);
    this.#view.onlostpointercapture = () => (this.#drag = null);
    [...this.#node.children].forEach((corner, index) => (corner.onkeydown = (event) => this.#nudge(event, index)));
  }

  set open(open) {
    this.#node.hidden = !open;
    this.#view.classList.toggle("boxing", open);
    if (!open) return;
    this.#set(this.edges);
    this.#node.firstElementChild.focus();
  }

  /** A drag from a corner keeps the opposite one. Any other starts a new box. */
  #grab(event) {
    if (this.#node.hidden || event.button !== 0 || this.#drag) return;
    const { left, top, right, bottom } = this.edges;
    const corner = [...this.#node.children].indexOf(event.target);
    const anchor = [[right, bottom], [left, top]][corner] ?? this.#place(event);
    this.#drag = { anchor, from: event, moved: false };
    this.#view.setPointerCapture(event.pointerId);
  }

  #pull(event) {
    const drag = this.#drag;
    if (drag?.from.pointerId !== event.pointerId) return;
    drag.moved ||= Math.hypot(event.clientX - drag.from.clientX, event.clientY - drag.from.clientY) > DRAG_PX;
    if (!drag.moved) return;
    const [[left, right], [top, bottom]] = this.#place(event).map((share, axis) =>
      [share, drag.anchor[axis]].sort((a, b) => a - b),
    );
    this.#set({ left, top, right, bottom });
  }

  #nudge(event, corner) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key].map((way) => way * (event.shiftKey ? LONG_STEP : STEP));
    const { left, top, right, bottom } = this.edges;
    this.#set(
      corner === 0
        ? { left: clamp(left + across, 0, right), top: clamp(top + down, 0, bottom), right, bottom }
        : { left, top, right: clamp(right + across, left), bottom: clamp(bottom + down, top) },
    );
  }

  #place({ clientX, clientY }) {
    const { left, top, width, height } = byId("connect-frame").getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }

  #set(edges) {
    const { left, top, right, bottom } = (this.edges = edges);
    this.#node.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    this.#onChange();
  }
}
