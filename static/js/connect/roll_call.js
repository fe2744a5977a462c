// A fleet of real drones, checked one after another, since the station links to one at a time.
import { byId, element } from "../dom.js";
import { droneBadge, readDrone, withoutOptions } from "../drones.js";

const PASSED_FOR_MS = 10 * 60_000; // As long as the checklist's ticks. Each pilot checks again before take-off.

export class RollCall {
  #link;
  #drones = [];
  #passedAtMs = new Map();
  #shown = null;

  constructor(link) {
    this.#link = link;
  }

  /** The first that has not passed, counted from 1, or 0. */
  get unchecked() {
    return this.#drones.findIndex((drone) => !this.#hasPassed(drone)) + 1;
  }

  /** Gives the drone to link to. With no `drones`, that is the plan's one. */
  call({ drone, drones }) {
    this.#drones = drones ?? [];
    return this.#drones.includes(this.#link.drone) ? this.#link.drone : drone;
  }

  /** The drones have flown, or may have been moved. */
  forget() {
    this.#passedAtMs.clear();
  }

  /** Notes how the linked one stands, and goes on to the next once it has passed. */
  step() {
    const { drone, linked, status } = this.#link;
    if (!linked || !this.#drones.includes(drone)) return;
    if (status.checks.some(({ verdict }) => verdict === "fault")) this.#passedAtMs.delete(drone);
    if (!status.ready) return;
    const isNews = !this.#hasPassed(drone);
    this.#passedAtMs.set(drone, Date.now());
    if (isNews && this.unchecked) this.#turnTo(this.#drones[this.unchecked - 1]);
  }

  render() {
    const rows = this.#drones.map((drone) => [drone, this.#hasPassed(drone), drone === this.#link.drone]);
    if (JSON.stringify(rows) === this.#shown) return;
    this.#shown = JSON.stringify(rows);
    const [list, focused] = [byId("connect-fleet"), document.activeElement];
    const focusedAt = [...list.querySelectorAll("button")].indexOf(focused);
    list.replaceChildren(...rows.map((row, index) => this.#row(index + 1, ...row)));
    list.querySelectorAll("button")[focusedAt]?.focus();
  }

  #row(number, drone, hasPassed, isLinked) {
    const verdict = element("span", { className: hasPassed ? "good" : "quiet" }, hasPassed ? "Passed" : "To check");
    const marks = { type: "button", ariaPressed: isLinked, onclick: () => this.#turnTo(drone) };
    return element(
      "li",
      {},
      element(
        "button",
        marks,
        droneBadge(number),
        element("span", {}, withoutOptions(readDrone(drone).address)),
        verdict,
      ),
    );
  }

  #hasPassed(drone) {
    return Date.now() - this.#passedAtMs.get(drone) < PASSED_FOR_MS;
  }

  #turnTo(drone) {
    this.#link.choose(drone);
    this.#link.connect();
    this.render();
  }
}
