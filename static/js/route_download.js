// A route as a file for another app, so that a drone which meshpilot cannot steer can fly it.
import { api } from "./api.js";
import { element } from "./dom.js";

const FORMATS = {
  qgc: "QGroundControl .plan",
  waypoints: "Mission Planner .waypoints",
  litchi: "Litchi CSV",
  kml: "KML",
};

export class RouteDownload {
  #format = element("select", { ariaLabel: "Format of the route" });
  #drone = element("select", { ariaLabel: "Whose route" });
  #button = element("button", { type: "button" }, "Download the route");
  #notes = element("div", { className: "group", role: "status" });
  #source = null;

  constructor(container) {
    this.#format.append(...Object.entries(FORMATS).map(([value, name]) => new Option(name, value)));
    this.#button.onclick = () => this.#download();
    container.append(this.#format, this.#drone, this.#button, this.#notes);
  }

  /** `source` is the API's `path`, with a `body` to POST and the numbers of a survey's `drones`. Null disables it. */
  show(source) {
    const drones = source?.drones ?? [];
    if (JSON.stringify(source) !== JSON.stringify(this.#source)) this.#notes.replaceChildren();
    this.#source = source;
    this.#button.disabled = !source;
    if (!source) return;
    this.#drone.hidden = drones.length < 2;
    if (drones.join() === [...this.#drone.options].map(({ value }) => value).join()) return;
    this.#drone.replaceChildren(...drones.map((number) => new Option(`Drone ${number}`, number)));
  }

  async #download() {
    const { path, body } = this.#source;
    const query = new URLSearchParams({ format: this.#format.value, drone: this.#drone.value || 1 });
    const say = (lines, className) =>
      this.#notes.replaceChildren(...lines.map((line) => element("p", { className }, line)));
    try {
      const headers = await api.save(`${path}?${query}`, body);
      say(JSON.parse(headers.get("Meshpilot-Notes")), "quiet");
    } catch (error) {
      say([error.message], "fault");
    }
  }
}
