// The draft on the map: its shapes, the take-off points and the goal, and handles on each.
import { element } from "../dom.js";
import { defaultsFor } from "../drones.js";
import { HANDLE_PX, Handles } from "../editing/handles.js";
import { pxPerMetre, shapeHandles } from "../editing/shape_handles.js";
import { arrowMarker } from "../views/map_view.js";
import { draft } from "./draft.js";
import { padsOf, withPad } from "./fleet.js";
import { placesOf, titles } from "./shapes.js";
import { at, drawnAnchor, frameOf, selectedOf, withGoal, withoutShapes, withShape, withTakeoff } from "./site.js";

export const ROLE_CLASSES = { target: "region", fence: "fence", "no-fly": "no-fly", null: "undecided" };
const HEADING_PX = 58;

export class SiteEditor {
  #map;
  #handles;
  #polygons = new Map();
  #arrow = arrowMarker("takeoff", { draggable: true, sizePx: HANDLE_PX, zIndexOffset: 500 });
  #goal = L.marker([0, 0], {
    icon: L.divIcon({ className: "goal", iconSize: [HANDLE_PX, HANDLE_PX] }),
    draggable: true,
    zIndexOffset: 600,
  });
  #heading = L.polyline([], { className: "heading", interactive: false });
  #clear = L.circle([0, 0], { radius: 0, className: "clear", interactive: false });

  constructor(map) {
    this.#map = map;
    this.#handles = new Handles(map, draft);
    this.#clear.addTo(map);
    this.#heading.addTo(map);
    const label = { permanent: true, direction: "bottom", offset: [0, HANDLE_PX / 3] };
    this.#arrow.bindTooltip(element("span", {}, "Take-off"), label);
    this.#goal.bindTooltip(element("span", {}, "Goal"), label);
    map.doubleClickZoom.disable();
    map.on("moveend", () => this.#showHandles(draft.site));
  }

  show(site) {
    const frame = frameOf(site);
    const [old, selected] = [this.#polygons, site.shapes[selectedOf(site)]];
    this.#polygons = new Map(site.shapes.map((shape) => [shape, old.get(shape) ?? this.#polygon(frame, shape)]));
    for (const [shape, polygon] of old) if (!this.#polygons.has(shape)) polygon.remove();
    for (const [shape, polygon] of this.#polygons) polygon.getElement().classList.toggle("chosen", shape === selected);
    this.#clear.setLatLng(frame.origin).setRadius(defaultsFor(site).takeoff_circle_m);
    this.#arrow.point(frame.origin, frame.headingDeg);
    this.#showHandles(site);
  }

  #polygon(frame, shape) {
    const rings = shape.rings.map((ring) => placesOf(frame, ring));
    const className = `drawn ${ROLE_CLASSES[shape.role]}`;
    const polygon = L.polygon(rings, { className, smoothFactor: 0.2, bubblingMouseEvents: false });
    return polygon.addTo(this.#map).on("click", () => draft.select(draft.site.shapes.indexOf(shape)));
  }

  #showHandles(site) {
    const frame = frameOf(site);
    const facing = frame.place([HEADING_PX / pxPerMetre(this.#map, frame), 0]);
    const headed = (deg) => withTakeoff(site, { heading_deg: (Math.round(deg) + 360) % 360 }, site.isPlaced);
    this.#heading.setLatLngs([frame.origin, facing]);
    this.#handles.show({
      takeoff: {
        label: "Take-off point",
        marker: this.#arrow,
        place: frame.origin,
        moved: (place) => withTakeoff(site, at(place)),
      },
      heading: {
        label: "Heading",
        kind: "facing",
        place: facing,
        moved: (place) => headed(frame.bearingDeg(place)),
        turned: (deg) => headed(frame.headingDeg + deg),
      },
      ...(site.kind === "goto" && site.goal && { goal: this.#goalHandle(site, frame) }),
      ...Object.fromEntries(padsOf(site).map((pad, index) => this.#padHandle(site, frame, pad, index))),
      ...(selectedOf(site) >= 0 && this.#shapeHandles(site, frame)),
    });
  }

  #goalHandle(site, frame) {
    const moved = (place) => withGoal(site, frame.point(place));
    return { label: "Move the goal", marker: this.#goal, place: frame.place(site.goal.point_m), moved };
  }

  #padHandle(site, frame, pad, index) {
    const [number, moved] = [index + 2, (place) => withPad(site, index, frame.point(place))];
    const label = `Take-off point of drone ${number}`;
    return [`pad ${number}`, { label, kind: "pad", text: number, place: frame.place(pad), moved }];
  }

  #shapeHandles(site, frame) {
    const index = selectedOf(site);
    const shape = site.shapes[index];
    const anchor = shape.anchor === "drone" ? drawnAnchor(site) : shape.anchor;
    return shapeHandles(this.#map, frame, shape, {
      title: titles(site)[index],
      become: (changed) => withShape(site, index, { ...changed, anchor }),
      removed: () => withoutShapes(site, (each) => each === shape),
    });
  }
}
