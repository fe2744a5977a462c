// Fills the map and the 3D view with one mission: its live flight, or the files that it left.
import { api } from "./api.js";
import { showAlert } from "./dom.js";
import { resultMesh } from "./model_parts.js";

export class MissionViews {
  #map;
  #model;
  #turn = 0; // An answer that comes after the operator has moved on is dropped.
  #framedId = null;
  #flight = null;

  constructor(mapView, modelView) {
    this.#map = mapView;
    this.#model = modelView;
  }

  /** Hands the map back to the Plan screen. */
  leave() {
    this.#turn++;
    this.#flight = null;
  }

  /** With a `flight`, which is this mission's, the views follow it until the finished mesh has loaded. */
  async show(mission, flight, { finished }) {
    this.leave();
    const turn = this.#turn;
    const current = () => turn === this.#turn;
    this.#model.show({ live: Boolean(flight), note: note(mission, finished) });
    this.#showTrack({});
    if (!mission) return;
    try {
      const plan = await api.plan(mission.id);
      if (!current()) return;
      this.#map.showMission(plan);
      if (this.#framedId !== mission.id) this.#model.showPlan(plan);
      [this.#framedId, this.#flight] = [mission.id, flight];
      this.followFlight();
      if (finished) await this.#showFiles(mission, current);
    } catch (error) {
      if (current()) showAlert(`Mission ${mission.id} cannot be shown. ${error.message}`);
    }
  }

  followFlight() {
    const flight = this.#flight;
    if (!flight) return;
    const status = flight.latest("status");
    const drone = status?.position_m && flight.running ? status : null;
    const waypoints = drone && status.phase === "scanning" ? flight.latest("proposal")?.waypoints_m : null;
    const ahead = waypoints ? [drone.position_m, ...waypoints] : [];
    this.#showTrack({ path: flight.path, drone, ahead, target: flight.latest("target")?.outline_m });
  }

  async #showFiles(mission, current) {
    const [mesh, poses] = ["mesh.glb", "poses.txt"].map((name) => fileOf(mission, name));
    if (!mesh) return;
    const [result, path] = await Promise.all([
      api.file(mesh).then(resultMesh),
      poses ? api.file(poses).then(readPath) : [],
    ]);
    if (!current()) return;
    this.#flight = null;
    this.#model.show({ result });
    this.#showTrack({ path });
  }

  #showTrack(track) {
    this.#map.showTrack(track);
    this.#model.showTrack(track);
  }
}

const fileOf = (mission, name) => mission.files.find((file) => file.name === name);

function note(mission, finished) {
  if (!mission) return "The model of a scan appears here.";
  if (mission.status === "running") return "The mesh begins to grow soon after take-off.";
  if (!fileOf(mission, "mesh.glb")) return "This mission left no mesh. Mend the cause, then start again under Plan.";
  return finished ? "Loading the mesh…" : "The finished mesh is under Review.";
}

async function readPath(blob) {
  const lines = (await blob.text()).split("\n").filter((line) => line.trim() && !line.startsWith("#"));
  return lines.map((line) => line.trim().split(" ").slice(-7, -4).map(Number));
}
