// The map: the chosen base map, a simulated scene from above, the plan and the path.
import { element } from "../dom.js";
import { BaseLayer, MAX_ZOOM } from "./base_layer.js";
import { GRID } from "./base_maps.js";
import { BuildingsLayer } from "./buildings_layer.js";
import { GotoLayer } from "./goto_layer.js";
import { MetricGrid } from "./metric_grid.js";
import { MissionFrame, RAD_PER_DEG } from "./mission_frame.js";
import { ScenePicture } from "./scene_picture.js";
import { SurveyLayer } from "./survey_layer.js";

const FIRST_VIEW_M = [
  [-4, -9],
  [-4, 9],
  [14, 9],
  [14, -9],
];

export function arrowMarker(className, { sizePx = 22, ...options }) {
  const arrow = element("div");
  const icon = L.divIcon({ className: `arrow ${className}`, html: arrow, iconSize: [sizePx, sizePx] });
  const marker = L.marker([0, 0], { icon, ...options });
  marker.point = (place, bearingDeg) => {
    arrow.style.rotate = `${bearingDeg}deg`;
    return marker.setLatLng(place);
  };
  return marker;
}

export class MapView {
  #frame = null;
  #extent = null; // What was last fitted, until the user moves the map.
  #lines = {};
  #grid;
  #scene;
  #base;
  #goto;
  #goal = null;
  #takeoff = arrowMarker("", { interactive: false, keyboard: false });
  #drone = arrowMarker("drone", { interactive: false, keyboard: false, zIndexOffset: 1000 });

  constructor(section) {
    const container = element("div", { className: "fill map", role: "application", ariaLabel: "Map" });
    const status = element("p", { className: "map-status", role: "status" });
    section.prepend(container, status);
    const options = { minZoom: 2, maxZoom: MAX_ZOOM, zoomSnap: 0.25, zoomAnimation: false, fadeAnimation: false };
    this.map = L.map(container, { ...options, zoomControl: false, attributionControl: false, trackResize: false });
    this.map.setView([0, 0], 22);
    L.control.attribution({ prefix: false }).addTo(this.map);
    L.control.scale({ imperial: false, position: "bottomright" }).addTo(this.map);
    L.control.zoom({ position: "bottomright" }).addTo(this.map);

    this.#grid = new MetricGrid(this.map);
    this.#scene = new ScenePicture(this.map, () => showStatus());
    this.#base = new BaseLayer(this.map, () => showStatus());
    const showStatus = () => (status.textContent = this.#base.trouble ?? this.#scene.note ?? "");

    const add = (shape, className) => shape([], { className, interactive: false, smoothFactor: 0.2 }).addTo(this.map);
    for (const name of ["fence", "no-fly", "region", "target"]) this.#lines[name] = add(L.polygon, name);
    for (const name of ["ring", "cut", "path", "ahead"]) this.#lines[name] = add(L.polyline, name);
    this.#goto = new GotoLayer(this.map);
    this.buildings = new BuildingsLayer(this.map);
    this.survey = new SurveyLayer(this.map);
    this.map.on("movestart", () => (this.#extent = null));
    new ResizeObserver(() => this.#resized()).observe(container);
  }

  /** What `fit` was given, while the view is still the one that it made. Else null. */
  get extent() {
    return this.#extent;
  }

  /** The corners of a view of the take-off point and what lies ahead of it. */
  get firstView() {
    return this.#frame.places(FIRST_VIEW_M);
  }

  /** While planning. The editor draws the take-off point, the goal and the user's shapes. `layout` may be null. */
  showDraft(frame, layout, drone) {
    this.#show(frame, layout && { ...layout, region_m: [], no_fly_m: [], goal_m: null }, drone);
  }

  /** A simulated `drone` puts its scene under the plan. A Go to's route is the one that it finds, so none is drawn. */
  showMission(layout, drone, basemap = null) {
    this.#show(new MissionFrame(layout.takeoff), layout.goal_m ? { ...layout, route_m: [] } : layout, drone);
    this.#base.fixed = layout.on_earth ? basemap : GRID;
    this.map.getContainer().parentNode.classList.toggle("has-zones", layout.no_fly_m.length > 0);
    this.#takeoff.point(this.#frame.origin, this.#frame.headingDeg).addTo(this.map);
    this.fit(this.#frame.places(layout.fence_m));
  }

  /** An aerial picture alone. */
  showPicture(frame, basemap) {
    this.#show(frame, null, null);
    this.#base.fixed = basemap;
    this.#takeoff.remove();
  }

  showTrack({ path = [], ahead = [], target = [], drone = null }) {
    if (!this.#frame) return;
    this.#draw({ path, ahead, target });
    if (!drone) return void this.#drone.remove();
    const bearingDeg = this.#frame.headingDeg - drone.yaw_rad / RAD_PER_DEG;
    this.#drone.point(this.#frame.place(drone.position_m), bearingDeg).addTo(this.map);
  }

  /** `parts` holds a Go to's `floorPlan`, `route` and `keyPoints`, as far as it has them. */
  showGoto(parts) {
    if (this.#frame) this.#goto.show(this.#frame, { ...parts, goal: this.#goal });
  }

  /** Brings the places into view, and keeps them there while the view changes size. */
  fit(places) {
    if (this.map.getContainer().clientWidth) {
      this.map.invalidateSize();
      this.map.fitBounds(L.latLngBounds(places).pad(0.08), { animate: false });
    }
    this.#extent = places;
  }

  #resized() {
    if (this.#extent) this.fit(this.#extent);
    else if (this.map.getContainer().clientWidth) this.map.invalidateSize();
  }

  #show(frame, layout, drone) {
    this.#frame = frame;
    this.#grid.show(frame);
    this.#scene.show(frame, drone);
    const { fence_m = [], region_m = [], no_fly_m = [], route_m = [], cut_m = [], goal_m = null } = layout ?? {};
    this.#goal = goal_m;
    this.#draw({ fence: fence_m, region: region_m, ring: route_m });
    this.#lines["no-fly"].setLatLngs(no_fly_m.map((zone) => [frame.places(zone)]));
    this.#lines.cut.setLatLngs(cut_m.map((stretch) => frame.places(stretch)));
    this.survey.showRoutes(
      (layout?.routes ?? []).map(({ drone, points_m }) => ({ drone, places: frame.places(points_m) })),
    );
    this.showTrack({});
    this.showGoto({});
  }

  #draw(pointsByLine) {
    for (const [name, points] of Object.entries(pointsByLine)) this.#lines[name].setLatLngs(this.#frame.places(points));
  }
}
