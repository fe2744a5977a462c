// The base maps that the station offers, and the one that this browser chose. Event: "basemap", when either changes.
import { api } from "../api.js";
import { app } from "../app.js";

const CHOICE_KEY = "meshpilot.basemap";
export const GRID = { id: "grid", name: "Metric grid", kind: "grid" };

class BaseMaps {
  all = [GRID];
  #defaultId = GRID.id;

  constructor() {
    this.refresh();
    app.on("link", () => app.link === "up" && this.refresh());
  }

  get chosen() {
    const id = localStorage.getItem(CHOICE_KEY) ?? this.#defaultId;
    return this.all.find((each) => each.id === id) ?? GRID;
  }

  /** The aerial pictures that have a place. */
  get pictures() {
    return this.all.filter(({ kind }) => kind === "picture");
  }

  pictureOf(missionId) {
    return this.pictures.find(({ mission_id }) => mission_id === missionId);
  }

  choose(id) {
    localStorage.setItem(CHOICE_KEY, id);
    app.emit("basemap");
  }

  async refresh() {
    const answer = await api.get("basemaps").catch(() => null); // The top bar says when the station is lost.
    if (!answer) return;
    this.all = [GRID, ...answer.items];
    this.#defaultId = answer.default;
    app.emit("basemap");
  }
}

export const baseMaps = new BaseMaps();
