// The station's link to the chosen drone, kept alive by asking about it while the screen is in view.
import { api } from "../api.js";
import { app } from "../app.js";
import { isSimulated } from "../format.js";

const STATUS_MS = 400;
const PICTURE_MS = 90;
const NONE = () => false;

/** Runs `step` again and again, never two at once, and not while the tab is hidden. */
async function repeat(step, pauseMs, signal) {
  while (!signal.aborted) {
    if (!document.hidden) await step();
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

export class DroneLink {
  drone = null;
  /** The plan's, for the station to weigh the battery against. */
  minutes = null;
  /** The mission to resume, if any. Its drones come without their passwords, which the station adds. */
  missionId;
  /** The answer of GET /drone, or null while the station gives none. */
  status = null;
  #refusal = null;
  /** A real drone is sent nothing until the user has pressed Connect. */
  #wanted = false;
  /** Which link may be ended to make way. It holds for one act of the user's, so two browsers never take turns. */
  #mayEnd = NONE;
  #turn = 0;
  #watching = null;
  #onStatus;
  #onPicture;

  /** `onPicture` gets an ImageBitmap, or null when there is none. */
  constructor(onStatus, onPicture) {
    this.#onStatus = onStatus;
    this.#onPicture = onPicture;
  }

  get linked() {
    return this.drone !== null && this.status?.drone === this.drone && !this.status.failure;
  }

  get connecting() {
    const other = this.status?.drone;
    return this.#wanted && !this.linked && !this.failure && (!other || this.#mayEnd(other));
  }

  get failure() {
    return this.#refusal ?? (this.status?.drone === this.drone ? this.status.failure : null);
  }

  /** A check by its name. Those of another drone are unknown. */
  check(name) {
    const check = (this.linked || name === "disk") && this.status?.checks.find((each) => each.name === name);
    return check || { name, verdict: "unknown" };
  }

  /** With null it links to none. */
  choose(drone) {
    if (drone !== null && drone === this.drone) return;
    const before = this.drone;
    this.drone = drone;
    this.#want(isSimulated(drone ?? ""), (other) => other === before || isSimulated(other));
  }

  connect() {
    this.#want(true, () => true);
  }

  async disconnect() {
    this.#want(false, NONE);
    await api.delete("drone").catch((error) => (this.#refusal = error.message));
  }

  start() {
    if (this.#watching) return;
    const { signal } = (this.#watching = new AbortController());
    repeat(() => this.#ask(signal), STATUS_MS, signal);
    repeat(() => this.#fetchPicture(signal), PICTURE_MS, signal);
  }

  /** The station ends the link by itself a little later, unless another browser still looks. */
  stop() {
    this.#watching?.abort();
    this.#watching = this.status = this.drone = null;
    this.#onPicture(null);
  }

  #want(wanted, mayEnd) {
    this.#wanted = wanted;
    this.#mayEnd = mayEnd;
    this.#refusal = null;
    this.#turn++;
  }

  async #ask(signal) {
    const turn = this.#turn;
    const query = this.minutes === null ? "" : `?minutes=${this.minutes.toFixed(2)}`;
    const status = app.link === "up" ? await api.get(`drone${query}`).catch(() => null) : null;
    if (signal.aborted) return;
    this.status = status;
    if (status && turn === this.#turn) await this.#keepLinked(turn);
    if (!signal.aborted) this.#onStatus();
  }

  async #keepLinked(turn) {
    if (this.status.flying || app.flight?.running) {
      this.#wanted &&= isSimulated(this.drone ?? "");
      return;
    }
    const other = this.status.drone;
    const makeWay = other && !this.linked && this.#mayEnd(other);
    try {
      if (this.#wanted && !this.#refusal && (makeWay || !other)) {
        this.status = await api.put("drone", { drone: this.drone, mission_id: this.missionId });
      } else if (makeWay) {
        await api.delete("drone");
        this.status = { ...this.status, drone: null };
      }
    } catch (error) {
      if (turn === this.#turn && error.status) this.#refusal = error.message;
    }
    if (turn === this.#turn) this.#mayEnd = NONE;
  }

  async #fetchPicture(signal) {
    const drone = this.drone;
    const jpeg = this.linked && app.link === "up" ? await api.blob("drone/picture").catch(() => null) : null;
    const picture = jpeg?.size ? await createImageBitmap(jpeg) : null;
    if (!signal.aborted) this.#onPicture(drone === this.drone ? picture : null);
    picture?.close();
  }
}
