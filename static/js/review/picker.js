// Turns a click, a tap, or Enter under the crosshair into a point on the model. A drag is none of these.
import { byId } from "../dom.js";
import { ARROWS } from "../views/orbit.js";

const SLOP_PX = { mouse: 4, pen: 8, touch: 10 };
const STEP_PX = 2;
const HELD_STEP_PX = 12;

export class Picker {
  /**
   * Who is told: `pick(hit, pixel)`, and optionally `hover(hit)`. A hit is `{point, isBack}` or null. While a
   * tool has `hover`, the arrows move the crosshair and not the model.
   */
  #tool = null;
  #view;
  #model;
  #press = null;
  #offset = [0, 0]; // Of the crosshair from the middle.

  constructor(view, model) {
    [this.#view, this.#model] = [view, model];
    const { canvas } = view;
    canvas.addEventListener("pointerdown", (event) => {
      byId("review-crosshair").hidden = true;
      this.#press = event.isPrimary && event.button === 0 ? event : null; // A second finger makes it a pinch.
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.#press && this.#hasLeft(event)) this.#press = null;
      if (!event.buttons) this.#hover([event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (this.#press && !this.#hasLeft(event)) this.#pick([event.offsetX, event.offsetY]);
      this.#press = null;
    });
    canvas.addEventListener("pointerleave", () => this.#tool?.hover?.(null));
    canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && this.#showCrosshair());
    canvas.addEventListener("blur", () => (byId("review-crosshair").hidden = true));
    canvas.addEventListener("keydown", (event) => this.#key(event), { capture: true });
  }

  set tool(tool) {
    this.#tool = tool;
    this.#offset = [0, 0];
    this.#view.canvas.classList.toggle("is-picking", Boolean(tool?.hover));
    if (!byId("review-crosshair").hidden) this.#showCrosshair();
  }

  get #crosshair() {
    const { clientWidth, clientHeight } = this.#view.canvas;
    return [clientWidth / 2 + this.#offset[0], clientHeight / 2 + this.#offset[1]];
  }

  #hasLeft({ clientX, clientY, pointerType }) {
    const slopPx = SLOP_PX[pointerType] ?? SLOP_PX.touch;
    return Math.hypot(clientX - this.#press.clientX, clientY - this.#press.clientY) > slopPx;
  }

  #cast(pixel) {
    return this.#model.cast(this.#view.rayAt(...pixel));
  }

  #pick(pixel) {
    if (this.#model.box) this.#tool?.pick(this.#cast(pixel), pixel);
  }

  #hover(pixel) {
    this.#tool?.hover?.(this.#cast(pixel));
  }

  #showCrosshair() {
    byId("review-crosshair").hidden = !(this.#tool && this.#model.box);
    byId("review-crosshair").style.translate = this.#offset.map((px) => `${px}px`).join(" ");
    this.#hover(this.#crosshair);
  }

  #key(event) {
    const arrow = this.#tool?.hover && !event.altKey && ARROWS[event.key];
    if (event.key === "Enter") {
      if (!event.repeat) this.#pick(this.#crosshair);
    } else if (arrow && event.shiftKey) this.#view.orbit.turn(...arrow);
    else if (arrow) this.#nudge(arrow, event.repeat ? HELD_STEP_PX : STEP_PX);
    else return;
    event.preventDefault();
    this.#showCrosshair();
  }

  #nudge(arrow, stepPx) {
    const halves = [this.#view.canvas.clientWidth / 2, this.#view.canvas.clientHeight / 2];
    this.#offset = halves.map((half, axis) =>
      Math.max(-half, Math.min(half, this.#offset[axis] + stepPx * arrow[axis])),
    );
  }
}
