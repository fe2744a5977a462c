// Sends the sticks while they are out. If this page falls silent, the pilot stops the drone by itself.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, setText, showAlert } from "../dom.js";
import { Gamepad, Keys, ScreenStick } from "./stick_sources.js";

const SEND_EVERY_MS = 100;
const VOID_AFTER_MS = 500;
const CENTRED_REPEATS = 3;
const STALE_S = 2;

export class Sticks {
  #flight = null; // The one that is being steered.
  #stoppable = null; // Also while the sticks are dead: with tracking lost, the drone moves by itself.
  #timer;
  #isSending = false;
  #owed = 0; // How many more times centred sticks are to be sent.
  #pads = ["left", "right"].map(
    (side, index) => new ScreenStick(byId(`fly-${side}-stick`), 2 * index, () => this.#send()),
  );
  #sources = [
    ...this.#pads,
    new Keys(
      () => this.#flight,
      () => this.#send(),
    ),
    new Gamepad(),
  ];

  constructor() {
    for (const event of ["blur", "pagehide", "gamepaddisconnected"]) addEventListener(event, () => this.#centre());
    document.addEventListener("visibilitychange", () => this.#centre());
    addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || !this.#stoppable) return;
      this.#centre();
      this.#stoppable.order("hold").catch((error) => showAlert(`Hold was not sent. ${error.message}`));
    });
  }

  /** Steers this flight if it waits for this page's sticks, and the page can see what it does. */
  steer(flight) {
    const status = flight?.flying && flight.control === "mine" ? flight.latest("status") : null;
    const steered = status?.phase === "manual" && app.link === "up" && flight.age("status") < STALE_S ? flight : null;
    this.#stoppable = ["manual", "holding"].includes(status?.phase) ? flight : null;
    byId("fly-sticks").hidden = !steered;
    setText(byId("fly-sticks-note"), steered ? status.detail : "");
    byId("fly-sticks-note").className = status?.blocked ? "warning" : "";
    if (steered === this.#flight) return;
    this.#centre();
    clearInterval(this.#timer);
    this.#flight = steered;
    if (steered) this.#timer = setInterval(() => this.#send(), SEND_EVERY_MS);
  }

  #centre() {
    for (const source of this.#sources) source.centre();
    this.#send();
  }

  /** One at a time, so that sticks never queue, and never hold up Land. */
  async #send() {
    const flight = this.#flight;
    const readings = this.#sources.map((source) => source.axes);
    const axes = [0, 1, 2, 3].map((axis) =>
      Math.max(
        -1,
        Math.min(
          1,
          readings.reduce((sum, each) => sum + each[axis], 0),
        ),
      ),
    );
    for (const pad of this.#pads) pad.show(axes);
    if (!flight?.flying || flight.control !== "mine" || this.#isSending) return;
    if (axes.some(Boolean)) this.#owed = CENTRED_REPEATS;
    else if (this.#owed > 0) this.#owed--;
    else return;
    const [turn, up, left, forward] = axes.map((value) => -value);
    const sticks = { stamp_s: flight.clockS, forward, left, up, turn };
    this.#isSending = true;
    try {
      await api.put(`missions/${flight.missionId}/sticks`, sticks, AbortSignal.timeout(VOID_AFTER_MS));
    } catch (error) {
      if (error.status) showAlert(`The sticks were refused. ${error.message}`);
    }
    this.#isSending = false;
  }
}
