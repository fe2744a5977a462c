// Buildings' outlines with their confidence. They are on a canvas, since a town has tens of thousands.
import { app } from "../app.js";
import { element, themeColour } from "../dom.js";
import * as format from "../format.js";

const MOST_LABELS = 150;
const LABELLED_FROM_PX = { alone: 30, underRoutes: 70 };

export const confidenceOf = ({ drawn, confidence }) => (drawn ? "drawn" : format.percent(confidence));

/** A building is `{outline, confidence, drawn}`, with [longitude, latitude] corners. */
export class BuildingsLayer {
  /** Gets the index of a building that was pressed. */
  onPress = null;
  #map;
  #renderer;
  #polygons = new Map();
  #labels = L.layerGroup();
  #chosen = null;
  #colours = { found: themeColour("building"), drawn: themeColour("good"), chosen: themeColour("text") };

  constructor(map) {
    this.#map = map;
    map.createPane("buildings");
    this.#renderer = L.canvas({ pane: "buildings" });
    this.#labels.addTo(map);
    map.on("moveend", () => this.#label());
  }

  /** A building that is the same object as before is not drawn again. */
  show(buildings, chosen = null) {
    const [old, before] = [this.#polygons, this.#chosen];
    if (!old.size && !buildings.length) return;
    this.#polygons = new Map(buildings.map((building) => [building, old.get(building) ?? this.#polygon(building)]));
    for (const [building, polygon] of old) if (!this.#polygons.has(building)) polygon.remove();
    this.#chosen = chosen;
    for (const building of [before, chosen]) this.#polygons.get(building)?.setStyle(this.#style(building));
    this.#label();
  }

  #polygon(building) {
    const presses = { interactive: Boolean(this.onPress), bubblingMouseEvents: false };
    const options = { renderer: this.#renderer, smoothFactor: 0.2, ...presses };
    const polygon = L.polygon(
      building.outline.map(([lng, lat]) => [lat, lng]),
      { ...options, ...this.#style(building) },
    );
    return polygon.on("click", () => this.onPress([...this.#polygons.keys()].indexOf(building))).addTo(this.#map);
  }

  #style(building) {
    const [isChosen, isSure] = [building === this.#chosen, building.confidence >= app.station.survey.sure];
    const color = this.#colours[isChosen ? "chosen" : building.drawn ? "drawn" : "found"];
    return { color, weight: isChosen ? 3 : 2, dashArray: isSure ? null : "4 5", fillOpacity: isSure ? 0.12 : 0.02 };
  }

  #label() {
    const [map, view, labels] = [this.#map, this.#map.getBounds(), []];
    const leastPx = LABELLED_FROM_PX[this.onPress ? "alone" : "underRoutes"];
    this.#labels.clearLayers();
    for (const [building, polygon] of this.#polygons) {
      const bounds = polygon.getBounds();
      if (building === this.#chosen || !view.intersects(bounds)) continue;
      if (map.project(bounds.getSouthWest()).distanceTo(map.project(bounds.getNorthEast())) < leastPx) continue;
      if (labels.push([[bounds.getNorth(), bounds.getCenter().lng], confidenceOf(building)]) > MOST_LABELS) return;
    }
    for (const [place, text] of labels) {
      const icon = L.divIcon({ className: "building-label", html: element("span", {}, text), iconSize: [0, 0] });
      this.#labels.addLayer(L.marker(place, { icon, interactive: false, keyboard: false, zIndexOffset: -2000 }));
    }
  }
}
