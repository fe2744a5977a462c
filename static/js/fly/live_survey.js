// A survey as it stands, on the map and in figures.
import { app } from "../app.js";
import { byId, setText } from "../dom.js";
import * as format from "../format.js";
import { ringOf } from "../plan/shapes.js";
import { MissionFrame } from "../views/mission_frame.js";

const [PLANNED, SEEN] = [2, 3];
const CELL_CORNERS = 4;

function* rings(bytes, lengths) {
  const values = new Float32Array(bytes);
  let first = 0;
  for (const length of lengths) {
    yield Array.from({ length }, (_, at) => values.subarray(2 * (first + at), 2 * (first + at + 1)));
    first += length;
  }
}

export class LiveSurvey {
  #view;
  #shown = null;
  #frame = null;
  #buildings = new Map();

  constructor(view) {
    this.#view = view;
  }

  /** The map has been given a new plan, or another kind of flight. */
  clear() {
    [this.#shown, this.#frame, this.#buildings] = [null, null, new Map()];
    this.#view.buildings.show([]);
    this.#view.survey.showCells([], []);
    this.#view.survey.showDrones(null, []);
    for (const id of ["fly-cells", "fly-buildings", "fly-survey-doing"]) setText(byId(id), format.DASH);
  }

  /** Its frame is the flight's own, which the drones' GPS may have moved from the plan's. */
  show(flight) {
    const survey = flight.latest("survey");
    if (!survey) return;
    if (survey !== this.#shown) this.#showWork((this.#shown = survey));
    const drones = [...flight.drones].filter(([, drone]) => drone.latest("member"));
    this.#view.survey.showDrones(
      this.#frame,
      drones.map(([number, drone]) => ({
        number,
        member: drone.latest("member"),
        path: drone.path,
        isDown: !drone.flying,
      })),
    );
  }

  #showWork({ takeoff, doing, routes, cells_m, ...survey }) {
    const frame = (this.#frame ??= new MissionFrame(takeoff));
    const states = new Uint8Array(survey.states);
    const cells = [
      ...rings(
        cells_m,
        states.map(() => CELL_CORNERS),
      ),
    ];
    this.#view.survey.showCells(
      cells.map((corners) => frame.places(corners)),
      states,
    );
    const ways = routes.map(({ drone, points_m }) => ({ drone, places: frame.places(points_m) }));
    this.#view.survey.showRoutes(ways, { numbered: false });
    const buildings = this.#readBuildings(frame, survey);
    this.#view.buildings.show(buildings);
    const [seen, planned] = [SEEN, PLANNED].map((wanted) => states.filter((state) => state === wanted).length);
    const sure = buildings.filter(({ confidence }) => confidence >= app.station.survey.sure).length;
    setText(byId("fly-cells"), `${format.count(seen)} seen, ${format.count(planned)} to go`);
    setText(byId("fly-buildings"), format.found(sure, buildings.length));
    setText(byId("fly-survey-doing"), format.sentence(doing));
  }

  /** One that has not changed stays the same object, so that the map leaves it alone. */
  #readBuildings(frame, { outlines_m, corners, confidences }) {
    const [before, sureness] = [this.#buildings, new Float32Array(confidences)];
    const entries = [...rings(outlines_m, new Uint32Array(corners))].map((ring, index) => {
      const key = `${sureness[index]} ${ring}`;
      return [key, before.get(key) ?? { outline: ringOf(frame, ring), confidence: sureness[index] }];
    });
    this.#buildings = new Map(entries);
    return [...this.#buildings.values()];
  }
}
