// The draft on the map: its shapes, the take-off arrow and the goal, and handles on each.
import { app } from "../app.js";
import { element } from "../dom.js";
import { arrowMarker } from "../views/map_view.js";
import { RAD_PER_DEG } from "../views/mission_frame.js";
import { draft } from "./draft.js";
import { HANDLE_PX, Handles } from "./handles.js";
import { distance, fitted, measure, placesOf, titles, withCorners } from "./shapes.js";
import { at, drawnAnchor, frameOf, selectedOf, withGoal, withoutShapes, withShape, withTakeoff } from "./site.js";

export const ROLE_CLASSES = { target: "region", fence: "fence", "no-fly": "no-fly", null: "undecided" };
const HEADING_PX = 58;
const MOST_CORNERS = 60; // Of more, only those in view get handles, once so few are.
const LEAST_SIZE_M = 0.2;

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
  #clear = L.circle([0, 0], { radius: app.station.takeoff_circle_m, className: "clear", interactive: false });

  constructor(map) {
    this.#map = map;
    this.#handles = new Handles(map);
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
    this.#clear.setLatLng(frame.origin);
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
    const pxPerM = this.#map.project(frame.origin).distanceTo(this.#map.project(frame.offset(1, 0)));
    const facing = frame.place([HEADING_PX / pxPerM, 0]);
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
      ...(selectedOf(site) >= 0 && this.#shapeHandles(site, frame, HANDLE_PX / pxPerM)),
    });
  }

  #goalHandle(site, frame) {
    const moved = (place) => withGoal(site, frame.point(place));
    return { label: "Move the goal", marker: this.#goal, place: frame.place(site.goal.point_m), moved };
  }

  #shapeHandles(site, frame, handleM) {
    const index = selectedOf(site);
    const [shape, title] = [site.shapes[index], titles(site.shapes)[index]];
    const { outline, middle, sizeM, isRound } = measure(frame, shape);
    if (sizeM < handleM) return {};
    const anchor = shape.anchor === "drone" ? drawnAnchor(site) : shape.anchor;
    const become = (changed) => withShape(site, index, { ...changed, anchor });
    const refit = (change) => become(fitted(frame, shape, change));
    const move = {
      label: `Move ${title}`,
      kind: "move",
      place: frame.place(middle),
      moved: (place) => refit({ middle: frame.point(place) }),
      removed: () => withoutShapes(site, (each) => each === shape),
    };
    if (isRound) {
      const [east, north] = frame.eastNorth(move.place);
      const moved = (edge) => refit({ sizeM: Math.max(2 * distance(frame.point(edge), middle), LEAST_SIZE_M) });
      const place = frame.offset(east + sizeM / 2, north);
      return { move, size: { label: `Size of ${title}`, kind: "size", place, moved } };
    }
    const angle = ([x, y]) => Math.atan2(y - middle[1], x - middle[0]);
    const [first, reachM] = [angle(outline[0]), distance(outline[0], middle) + 1.2 * handleM];
    const turn = {
      label: `Turn ${title}`,
      kind: "turn",
      place: frame.place([middle[0] + reachM * Math.cos(first), middle[1] + reachM * Math.sin(first)]),
      moved: (place) => refit({ turnRad: angle(frame.point(place)) - first }),
      turned: (deg) => refit({ turnRad: -deg * RAD_PER_DEG }),
    };
    const splice = (...change) => become(withCorners(shape, ...change));
    return { move, turn, ...this.#cornerHandles(frame, outline, handleM, splice) };
  }

  #cornerHandles(frame, outline, handleM, splice) {
    const [view, handles] = [this.#map.getBounds(), {}];
    const shown = [...outline.entries()].filter(
      ([, corner]) => outline.length <= MOST_CORNERS || view.contains(frame.place(corner)),
    );
    for (const [index, corner] of shown.length <= MOST_CORNERS ? shown : []) {
      handles[`corner ${index}`] = {
        label: `Corner ${index + 1}`,
        kind: "corner",
        place: frame.place(corner),
        moved: ({ lat, lng }) => splice(index, 1, [lng, lat]),
        removed: () => outline.length > 3 && splice(index, 1),
      };
      const next = outline[(index + 1) % outline.length];
      if (distance(corner, next) < 2 * handleM) continue;
      handles[`side ${index}`] = {
        label: `Add a corner after corner ${index + 1}`,
        kind: "midway",
        place: frame.place([(corner[0] + next[0]) / 2, (corner[1] + next[1]) / 2]),
        moved: ({ lat, lng }) => splice(index + 1, 0, [lng, lat]),
        becomes: `corner ${index + 1}`,
      };
    }
    return handles;
  }
}
