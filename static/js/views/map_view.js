// The map: a metric grid, tiles if the station has an address for them, the plan and the path.
import { byId, element } from "../dom.js";
import { MissionFrame, RAD_PER_DEG } from "./mission_frame.js";

const GRID_REACH_M = 120;
const FIRST_VIEW_M = [
  [-4, -9],
  [-4, 9],
  [16, 9],
  [16, -9],
];

export function arrowMarker(className, options) {
  const arrow = element("div");
  const icon = L.divIcon({ className: `arrow ${className}`, html: arrow, iconSize: [22, 22] });
  const marker = L.marker([0, 0], { icon, ...options });
  marker.point = (place, bearingDeg) => {
    arrow.style.rotate = `${bearingDeg}deg`;
    return marker.setLatLng(place);
  };
  return marker;
}

export class MapView {
  #frame = null;
  #extentM = FIRST_VIEW_M;
  #lines = {};
  #takeoff = arrowMarker("", { interactive: false, keyboard: false });
  #drone = arrowMarker("drone", { interactive: false, keyboard: false, zIndexOffset: 1000 });

  constructor({ tile_url, tile_attribution }) {
    L.PM.setOptIn(true);
    const options = { maxZoom: 24, zoomSnap: 0.25, zoomControl: false, attributionControl: false, pmIgnore: false };
    this.map = L.map("map", { ...options, zoomAnimation: false }).setView([0, 0], 22);
    if (tile_url) {
      const credit = element("span", {}, tile_attribution).innerHTML; // Leaflet takes markup.
      L.control.attribution({ prefix: false }).addTo(this.map);
      L.tileLayer(tile_url, { attribution: credit, maxZoom: 24, maxNativeZoom: 19, opacity: 0.6 }).addTo(this.map);
    }
    L.control.scale({ imperial: false, position: "bottomright" }).addTo(this.map);
    L.control.zoom({ position: "bottomright" }).addTo(this.map);

    const add = (shape, className) => shape([], { className, interactive: false, smoothFactor: 0.2 }).addTo(this.map);
    for (const name of ["grid", "grid coarse"]) this.#lines[name] = add(L.polyline, name);
    for (const name of ["fence", "ring", "region", "target"]) this.#lines[name] = add(L.polygon, name);
    for (const name of ["path", "ahead"]) this.#lines[name] = add(L.polyline, name);
    this.map.on("zoomend", () => this.#drawGrid());
    new ResizeObserver(() => this.fit()).observe(byId("map"));
  }

  /** While planning. The editor draws the take-off point and the region; `plan` is null until it is sound. */
  showDraft(frame, plan) {
    this.#show(frame, plan && { ...plan, region_m: [] });
    this.#takeoff.remove();
  }

  showMission(plan) {
    this.#show(new MissionFrame(plan.takeoff), plan);
    this.#takeoff.point(this.#frame.origin, this.#frame.headingDeg).addTo(this.map);
    this.fit();
  }

  showTrack({ path = [], ahead = [], target = [], drone = null }) {
    if (!this.#frame) return;
    this.#draw({ path, ahead, target });
    if (!drone) return void this.#drone.remove();
    const bearingDeg = this.#frame.headingDeg - drone.yaw_rad / RAD_PER_DEG;
    this.#drone.point(this.#frame.place(drone.position_m), bearingDeg).addTo(this.map);
  }

  fit() {
    if (!this.#frame || !byId("map").clientWidth) return;
    this.map.invalidateSize();
    this.map.fitBounds(L.latLngBounds(this.#frame.places(this.#extentM)).pad(0.08), { animate: false });
  }

  #show(frame, plan) {
    this.#frame = frame;
    this.#extentM = plan?.fence_m ?? FIRST_VIEW_M;
    this.#drawGrid();
    this.#draw({ fence: plan?.fence_m ?? [], ring: plan?.ring_m ?? [], region: plan?.region_m ?? [] });
    this.showTrack({});
  }

  #draw(pointsByLine) {
    for (const [name, points] of Object.entries(pointsByLine)) this.#lines[name].setLatLngs(this.#frame.places(points));
  }

  #drawGrid() {
    if (!this.#frame) return;
    const [origin, east] = [this.#frame.origin, this.#frame.offset(1, 0)].map((place) => this.map.project(place));
    for (const [name, stepM] of [
      ["grid", 1],
      ["grid coarse", 5],
    ]) {
      const lines = [];
      for (let at = -GRID_REACH_M; at <= GRID_REACH_M && stepM * origin.distanceTo(east) > 6; at += stepM) {
        lines.push([this.#frame.offset(at, -GRID_REACH_M), this.#frame.offset(at, GRID_REACH_M)]);
        lines.push([this.#frame.offset(-GRID_REACH_M, at), this.#frame.offset(GRID_REACH_M, at)]);
      }
      this.#lines[name].setLatLngs(lines);
    }
  }
}
