// A finished Go to's map. It takes the model's place on the stage, and gives it back at the press of a button.
import { byId } from "../dom.js";
import * as format from "../format.js";
import { isRig } from "../kinds.js";
import { MapView } from "../views/map_view.js";

/** Its goal and sensing, or nothing if it is no Go to. One from the command line arrives as an import. */
export const gotoOf = ({ kind, request, report }) => (kind === "goto" ? request : report?.goto);

export class GotoMap {
  #view = null; // Most missions have no map, so it is built for the first that has.
  #buttons = [...byId("review-switch").children];
  #onChange;
  #hasMap = false;

  constructor(onChange) {
    this.#onChange = onChange;
    for (const button of this.#buttons) button.onclick = () => this.turnTo(button.value);
  }

  clear() {
    this.#hasMap = false;
    byId("review-switch").hidden = true;
    this.turnTo("model");
  }

  /** `map` is the answer of GET /missions/ID/map. */
  show(mission, map, hasModel) {
    const { floor_plan, path_m, key_points } = map;
    const isNew = !this.#hasMap;
    this.#hasMap = true;
    byId("review-switch").hidden = !hasModel;
    byId("review-map").classList.toggle("is-rig", isRig(gotoOf(mission)));
    if (isNew || !hasModel) this.turnTo("map");
    this.#view ??= new MapView(byId("review-map"));
    this.#view.showMission(map, mission.request.drone ?? null);
    this.#view.showTrack({ path: path_m });
    this.#view.showGoto({ floorPlan: floor_plan && asLive(floor_plan), keyPoints: key_points });
  }

  /** "map" or "model". */
  turnTo(name) {
    byId("review-screen").classList.toggle("shows-map", name === "map");
    for (const button of this.#buttons) button.ariaPressed = button.value === name;
    this.#onChange();
  }
}

/** The rows of a finished Go to's facts. */
export function gotoFacts(mission, map) {
  const [request, { report }] = [gotoOf(mission), mission];
  return {
    Goal: format.whereabouts(request.goal_m),
    Flown: format.metres(report?.goto?.flown_m),
    "In the air": format.duration(report?.goto?.flown_s),
    Sensing: format.SENSINGS[request.sensing],
    ...(!isRig(request) && { "Key points": format.keyPoints(map.key_points) }),
  };
}

function asLive({ origin_m, cell_m, rows }) {
  const cells = Uint8Array.from(rows.join(""), Number).buffer;
  return { origin_m, cell_m, shape: [rows.length, rows[0].length], cells };
}
