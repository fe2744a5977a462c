// A survey on the map: its cells, and each drone with its route and path, in its own colour and with its number.
import { element, themeColour } from "../dom.js";
import { colourOf, droneBadge } from "../drones.js";
import { RAD_PER_DEG } from "./mission_frame.js";

const MARK_PX = 34;
const CELL_OPACITIES = [0, 0, 0.1, 0.34]; // By state: unseen, glanced, planned, seen.

function numberMark(number, className) {
  const html = element("div", {}, element("i"), droneBadge(number));
  html.style.setProperty("--colour", colourOf(number));
  const icon = L.divIcon({ className, html, iconSize: [MARK_PX, MARK_PX] });
  const marker = L.marker([0, 0], { icon, interactive: false, keyboard: false, zIndexOffset: 1000 });
  return Object.assign(marker, { nose: html.firstChild });
}

export class SurveyLayer {
  #map;
  #routes = L.layerGroup();
  #cells = [];
  #drones = new Map();

  constructor(map) {
    this.#map = map;
    this.#routes.addTo(map);
    map.createPane("cells");
  }

  /** Each is `{drone, places}`. With `numbered`, its furthest point bears its number. */
  showRoutes(routes, { numbered = true } = {}) {
    this.#routes.clearLayers();
    for (const { drone, places } of routes.filter(({ places }) => places.length)) {
      const className = numbered ? "drone-route" : "drone-route to-come";
      this.#routes.addLayer(L.polyline(places, { color: colourOf(drone), className, interactive: false }));
      const reach = (place) => place.distanceTo(places.at(-1));
      const furthest = places.reduce((far, place) => (reach(place) > reach(far) ? place : far));
      if (numbered) this.#routes.addLayer(numberMark(drone, "route-mark").setLatLng(furthest));
    }
  }

  /** `corners` holds four places for each cell. Those of one state are drawn as one shape. */
  showCells(corners, states) {
    for (const shape of this.#cells) shape.remove();
    const style = { pane: "cells", stroke: false, fillColor: themeColour("seen-cell"), fillRule: "nonzero" };
    this.#cells = CELL_OPACITIES.flatMap((fillOpacity, state) => {
      const own = fillOpacity ? corners.filter((_, cell) => states[cell] === state).map((ring) => [ring]) : [];
      const options = { ...style, fillOpacity, className: "cells", interactive: false };
      return own.length ? L.polygon(own, options).addTo(this.#map) : [];
    });
  }

  /** Each is `{number, member, path, isDown}`, in the survey's frame. */
  showDrones(frame, drones) {
    for (const [number, { mark, line }] of this.#drones) {
      if (drones.some((drone) => drone.number === number)) continue;
      for (const layer of [mark, line]) layer.remove();
      this.#drones.delete(number);
    }
    for (const { number, member, path, isDown } of drones) {
      if (!this.#drones.has(number)) this.#drones.set(number, this.#addDrone(number));
      const shown = this.#drones.get(number);
      shown.mark.setLatLng(frame.place(member.position_m)).setOpacity(isDown ? 0.6 : 1);
      shown.mark.nose.style.rotate = `${frame.headingDeg - member.yaw_rad / RAD_PER_DEG}deg`;
      if (shown.path === path && shown.length === path.length && shown.frame === frame) continue;
      Object.assign(shown, { path, frame, length: path.length }).line.setLatLngs(frame.places(path));
    }
  }

  #addDrone(number) {
    const line = L.polyline([], { color: colourOf(number), className: "drone-path", interactive: false });
    return { mark: numberMark(number, "drone-mark").addTo(this.#map), line: line.addTo(this.#map) };
  }
}
