// A Go to on the map: its goal, the floor plan, the route ahead and the key points.
import { element, themeColour } from "../dom.js";

const CELLS = [null, "free-space", "occupied-space"]; // By a cell's value. What is unknown stays clear.
const GOAL_PX = 26;
const KEY_POINT_PX = 16;

const mark = (className, sizePx, place, zIndexOffset = 0) =>
  L.marker(place, {
    icon: L.divIcon({ className, iconSize: [sizePx, sizePx] }),
    interactive: false,
    keyboard: false,
    zIndexOffset,
  });

const rgba = (colour) => [...[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)), 255];

export class GotoLayer {
  #map;
  #shown = {};
  #goal = mark("goal", GOAL_PX, [0, 0], 500);
  #keyPoints = L.layerGroup();
  #route = ["route-free", "route-hoped"].map((className) => L.polyline([], { className, interactive: false }));
  #canvas = element("canvas");
  #turned = element("div", {}, this.#canvas);
  #floor;
  #colours = CELLS.map((name) => (name ? rgba(themeColour(name)) : [0, 0, 0, 0]));

  constructor(map) {
    this.#map = map;
    map.createPane("floor");
    const options = { pane: "floor", className: "floor-plan" };
    this.#floor = L.svgOverlay(element("div", {}, this.#turned), L.latLngBounds([0, 0], [0, 0]), options);
    for (const layer of [this.#keyPoints, ...this.#route]) layer.addTo(map);
  }

  /** A floor plan or key points that are the same objects as before are not drawn again. */
  show(frame, { goal, floorPlan, route, keyPoints }) {
    const before = frame === this.#shown.frame ? this.#shown : null;
    this.#shown = { frame, floorPlan, keyPoints };
    if (goal) this.#goal.setLatLng(frame.place(goal)).addTo(this.#map);
    else this.#goal.remove();
    if (!before || floorPlan !== before.floorPlan) this.#showFloor(frame, floorPlan);
    this.#showRoute(frame, route ?? { points_m: [], free: 0 });
    if (!before || keyPoints !== before.keyPoints) this.#showKeyPoints(frame, keyPoints ?? []);
  }

  #showRoute(frame, { points_m, free }) {
    this.#route[0].setLatLngs(frame.places(points_m.slice(0, free)));
    this.#route[1].setLatLngs(frame.places(points_m.slice(Math.max(free - 1, 0))));
  }

  #showKeyPoints(frame, points) {
    this.#keyPoints.clearLayers();
    for (const { kind, place_m } of points) {
      this.#keyPoints.addLayer(mark(`key-point ${kind}`, KEY_POINT_PX, frame.place(place_m)));
    }
  }

  /** The canvas has x up and y to the left. It lies in a square round take-off, which turns with the heading. */
  #showFloor(frame, floorPlan) {
    if (!floorPlan?.cells.byteLength) return void this.#floor.remove();
    const { origin_m, cell_m, shape } = floorPlan;
    this.#paint(new Uint8Array(floorPlan.cells), ...shape);
    const sizeM = shape.map((count) => count * cell_m);
    const farM = origin_m.map((at, axis) => at + sizeM[axis]);
    const reachM = Math.max(...[...origin_m, ...farM].map(Math.abs));
    const share = (lengthM) => `${(50 * lengthM) / reachM}%`;
    const [top, left] = farM.map((at) => share(reachM - at));
    Object.assign(this.#canvas.style, { top, left, height: share(sizeM[0]), width: share(sizeM[1]) });
    this.#turned.style.rotate = `${frame.headingDeg}deg`;
    this.#floor.setBounds(L.latLngBounds(frame.offset(-reachM, -reachM), frame.offset(reachM, reachM)));
    this.#floor.addTo(this.#map);
  }

  #paint(cells, height, width) {
    const picture = new ImageData(width, height);
    cells.forEach((cell, index) => picture.data.set(this.#colours[cell], 4 * (cells.length - 1 - index)));
    Object.assign(this.#canvas, { width, height }).getContext("2d").putImageData(picture, 0, 0);
  }
}
