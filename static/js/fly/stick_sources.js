// Keys, a gamepad and the sticks on the screen. Each gives `axes`, laid out as a gamepad's: the left stick's x and y,
// then the right one's, from -1 to 1, with right and down positive. After `centre()` each needs a new gesture.
const KEYS = {
  KeyA: [0, -1],
  KeyD: [0, 1],
  KeyW: [1, -1],
  KeyS: [1, 1],
  ArrowLeft: [2, -1],
  ArrowRight: [2, 1],
  ArrowUp: [3, -1],
  ArrowDown: [3, 1],
};
const DEAD_ZONE = 0.2;
const KNOB_REACH = 1 / 3; // Of a stick's width.

const beyondDeadZone = (value) =>
  (Math.sign(value) * Math.max(Math.min(Math.abs(value), 1) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);

export class Keys {
  #down = new Set();

  /** While `isActive()`, the arrows steer the drone and no longer turn the map or the model. */
  constructor(isActive, onChange) {
    const onDown = (event) => {
      if (!isActive()) return;
      if (event.ctrlKey || event.metaKey || event.altKey) {
        this.centre(); // macOS tells of no key that is let go under Command.
      } else if (event.code in KEYS) {
        event.preventDefault();
        event.stopPropagation();
        if (event.repeat) return;
        this.#down.add(event.code);
      }
      onChange();
    };
    addEventListener("keydown", onDown, { capture: true });
    addEventListener("keyup", ({ code }) => this.#down.delete(code) && onChange(), { capture: true });
  }

  get axes() {
    const axes = [0, 0, 0, 0];
    for (const code of this.#down) axes[KEYS[code][0]] += KEYS[code][1];
    return axes;
  }

  centre() {
    this.#down.clear();
  }
}

/** Only the standard layout is read: on another, a trigger at rest may look like a stick at its end. */
export class Gamepad {
  #wasCentred = false;

  get axes() {
    const pad =
      document.hasFocus() && navigator.getGamepads?.().find((each) => each?.connected && each.mapping === "standard");
    const axes = pad ? pad.axes.slice(0, 4).map(beyondDeadZone) : [0, 0, 0, 0];
    this.#wasCentred = Boolean(pad) && (this.#wasCentred || !axes.some(Boolean));
    return this.#wasCentred ? axes : [0, 0, 0, 0];
  }

  centre() {
    this.#wasCentred = false;
  }
}

export class ScreenStick {
  axes = [0, 0, 0, 0];
  #pad;
  #firstAxis;
  #pointerId = null;

  constructor(pad, firstAxis, onChange) {
    [this.#pad, this.#firstAxis] = [pad, firstAxis];
    const follow = ({ pointerId, clientX, clientY }) => {
      if (pointerId !== this.#pointerId) return;
      const { x, y, width } = pad.getBoundingClientRect();
      const offsets = [clientX - x, clientY - y].map((px) => (px / width - 0.5) / KNOB_REACH);
      this.axes.splice(firstAxis, 2, ...offsets.map(beyondDeadZone));
    };
    pad.onpointerdown = (event) => {
      if (event.button !== 0) return;
      pad.setPointerCapture((this.#pointerId = event.pointerId));
      follow(event);
      onChange();
    };
    pad.onpointermove = follow;
    pad.oncontextmenu = (event) => event.preventDefault();
    pad.onpointerup =
      pad.onpointercancel =
      pad.onlostpointercapture =
        () => {
          this.centre();
          onChange();
        };
  }

  centre() {
    this.#pointerId = null;
    this.axes.fill(0);
  }

  /** The knob shows what is sent, whatever moved it. */
  show(axes) {
    const [x, y] = axes.slice(this.#firstAxis);
    const length = Math.max(1, Math.hypot(x, y));
    this.#pad.style.setProperty("--x", x / length);
    this.#pad.style.setProperty("--y", y / length);
  }
}
