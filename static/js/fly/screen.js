// The Fly screen. It works only while it is open, and catches up from the LiveFlight when it is entered.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, setText, showAlert } from "../dom.js";
import { hasGps } from "../drones.js";
import { isRig, showKind } from "../kinds.js";
import { baseMaps } from "../views/base_maps.js";
import { MapView } from "../views/map_view.js";
import { ModelView } from "../views/model_view.js";
import { CommandLog } from "./command_log.js";
import { ControlPanel } from "./control_panel.js";
import { EndCard } from "./end_card.js";
import { FleetPanel } from "./fleet_panel.js";
import { showFlight } from "./flight_facts.js";
import { routeOf, showWay } from "./goto_facts.js";
import { arrangeViews } from "./layout.js";
import { LiveMesh } from "./live_mesh.js";
import { LiveSurvey } from "./live_survey.js";
import { NetworkViews } from "./network_views.js";
import { Sticks } from "./sticks.js";
import { VideoView } from "./video_view.js";

const VIEW_EVERY_M = 1.5;
const VIEWS = {
  scan: ["fly-model", "fly-video", "fly-map"],
  goto: ["fly-map", "fly-networks", "fly-video", "fly-model"],
  survey: ["fly-map", "fly-video"],
  rig: ["fly-map", "fly-networks"],
};
const NO_MESH_YET = "The mesh begins to grow soon after take-off.";

export class Screen {
  #root;
  #arrange;
  #isOpen = false;
  #laidOut = []; // The flight whose plan is shown or on its way, and whether its GPS had placed it by then.
  #layout = null;
  #framed = null;
  #tracked = [];
  #map = new MapView(byId("fly-map"));
  #model = new ModelView(byId("fly-model"));
  #mesh = new LiveMesh(this.#model, byId("fly-model"));
  #video = new VideoView(byId("fly-video"));
  #networks = new NetworkViews(byId("fly-networks"));
  #log = new CommandLog(byId("fly-commands"));
  #sticks = new Sticks();
  #survey = new LiveSurvey(this.#map);
  #fleet = new FleetPanel(() => this.#render());
  #control = new ControlPanel();
  #end = new EndCard();

  constructor(root) {
    this.#root = root;
    this.#arrange = arrangeViews(root, [...root.querySelectorAll(".view")]);
    byId("fly-begin").onclick = () => app.go("plan");
    for (const event of ["tick", "flight", "link", "missions"]) app.on(event, () => this.#isOpen && this.#render());
    app.on("items", ([{ type }]) => {
      if (this.#isOpen && type === "preview") this.#showVideo(app.flight);
      if (this.#isOpen && type === "view") this.#networks.show(app.flight);
    });
  }

  enter() {
    this.#isOpen = true;
    this.#render();
  }

  leave() {
    this.#isOpen = false;
    this.#sticks.steer(null);
  }

  #render() {
    const { flight, mission } = app;
    this.#root.classList.toggle("idle", !flight);
    this.#sticks.steer(flight);
    if (!flight) return;
    this.#fitKind(flight, mission);
    const isLocated = Boolean(mission && hasGps(mission.request.drone) && flight.latest("status")?.airborne_s);
    if (mission && (this.#laidOut[0] !== flight || this.#laidOut[1] !== isLocated)) this.#layOut(flight, isLocated);
    showFlight(flight, mission);
    const isSurvey = flight.kind === "survey";
    if (isSurvey) this.#fleet.show(flight, mission?.request.drones.length ?? Math.max(0, ...flight.drones.keys()));
    const chosen = isSurvey ? this.#fleet.chosen : undefined;
    this.#control.show(flight, chosen);
    this.#end.show(flight, mission);
    this.#showVideo(flight);
    this.#networks.show(flight);
    setText(byId("fly-log-title"), chosen ? `Commands to drone ${chosen}` : "Commands");
    this.#log.show(chosen ? flight.drone(chosen) : flight);
    if (isSurvey) return this.#survey.show(flight);
    this.#mesh.show(flight);
    this.#model.note = flight.chunks.size ? "" : flight.flying ? NO_MESH_YET : "No live mesh";
    this.#showTrack(flight);
    if (flight.kind === "goto") this.#showGoto(flight);
  }

  #showVideo(flight) {
    const number = flight.kind === "survey" ? this.#fleet.chosen : null;
    this.#video.show(number ? flight.drone(number) : flight, number);
  }

  /** Only the mission tells a Go to's way of sensing, so its views stay as they are until that has come. */
  #fitKind({ kind }, mission) {
    showKind(this.#root, kind);
    if (kind === "goto" && !mission && this.#root.dataset.insets) return;
    this.#root.classList.toggle("is-rig", isRig(mission?.request));
    this.#arrange(VIEWS[isRig(mission?.request) ? "rig" : kind]);
  }

  #showGoto(flight) {
    const [floorPlan, keyPoints] = [flight.latest("floor_plan"), flight.latest("key_points")?.points];
    this.#map.showGoto({ floorPlan, keyPoints, route: routeOf(flight) });
    showWay(flight, this.#layout?.goal_m);
  }

  async #layOut(flight, isLocated) {
    [this.#laidOut, this.#layout] = [[flight, isLocated], null];
    this.#survey.clear();
    try {
      const layout = await api.get(`missions/${flight.missionId}/plan`);
      if (flight !== app.flight) return;
      this.#layout = layout;
      const { drone, buildings_from } = app.mission?.request ?? {};
      this.#map.showMission(layout, drone, baseMaps.pictureOf(buildings_from));
      if (flight.kind === "survey") return this.#survey.clear(); // So that its routes are drawn again, over the plan's.
      if (this.#framed !== flight.missionId) this.#model.showPlan(layout); // A reconnection leaves the camera alone.
      [this.#framed, this.#tracked] = [flight.missionId, []];
    } catch (error) {
      if (error.status) showAlert(`The plan cannot be shown. ${error.message}`);
    }
  }

  #showTrack(flight) {
    const [status, proposal, target] = ["status", "proposal", "target"].map((type) => flight.latest(type));
    const drone = flight.flying && status?.position_m ? status : null;
    const next = drone?.phase === "scanning" ? proposal : null;
    // To a few centimetres, so that a drone which hovers costs no frames.
    const place = drone && [...drone.position_m, drone.yaw_rad].map((value) => Math.round(20 * value)).join();
    const tracked = [flight, flight.path.length, place, next, target];
    if (tracked.every((part, index) => part === this.#tracked[index])) return;
    this.#tracked = tracked;
    const ahead = next ? [drone, ...next.views].map((view) => view.position_m) : [];
    const track = { path: flight.path, drone, ahead, target: target?.outline_m, views: spacedOut(next?.views ?? []) };
    this.#map.showTrack(track);
    this.#model.showTrack(track);
  }
}

/** Counted from the path's end, so that its last view always shows. */
function spacedOut(views) {
  const isApart = (one, other) =>
    Math.hypot(...one.position_m.map((at, axis) => at - other.position_m[axis])) >= VIEW_EVERY_M;
  return views.reduceRight((kept, view) => (!kept.length || isApart(view, kept[0]) ? [view, ...kept] : kept), []);
}
