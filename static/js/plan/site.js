// The draft's state, and the changes that it can undergo. Each gives a new state, so that undo is a list of old ones.
import { app } from "../app.js";
import { droneUrl, hasGps, readDrone, sceneFlownBy } from "../drones.js";
import { isSimulated } from "../format.js";
import { isRig, scenesFor } from "../kinds.js";
import { MissionFrame } from "../views/mission_frame.js";
import { circle, mapped, ringOf } from "./shapes.js";

export const VERSION = 1;
export const ANOTHER_SITE_M = 200;
const NOWHERE = { latitude_deg: 0, longitude_deg: 0, heading_deg: 0 };
const NOWHERE_DEG = 0.1; // With no map the take-off point stays at 0, 0, which is open sea.

export const frameOf = (site) => new MissionFrame(site.takeoff);
export const targetOf = (site) => site.shapes.find(({ role }) => role === "target");
export const aimOf = (site) => (site.kind === "goto" ? site.goal : targetOf(site));
/** The simulated scene, if it is one made for this kind of plan. */
export const sceneOf = (site) =>
  scenesFor(app.station.scenes, site).find((scene) => scene === sceneFlownBy(site.drone));
export const isOnEarth = ({ latitude_deg, longitude_deg }) => Math.hypot(latitude_deg, longitude_deg) > NOWHERE_DEG;
/** A real Tello flies every shape relative to the arrow, and nobody has said that it stands there. */
export const isTakeoffGuessed = ({ drone, takeoff, isPlaced }) =>
  !isSimulated(drone) && !hasGps(drone) && isOnEarth(takeoff) && !isPlaced;
export const hangsOnGuess = (site) => isTakeoffGuessed(site) && site.shapes.some(({ anchor }) => anchor === "earth");

/** A typed target keeps its place relative to the drone, and so does what was drawn on a simulated scene. */
const followsDrone = (site, { anchor }) => anchor === "drone" || (anchor === "scene" && isSimulated(site.drone));
export const drawnAnchor = (site) => (isSimulated(site.drone) ? "scene" : "earth");

export function blankSite({ kind = "scan", sensing, drone } = {}) {
  const site = {
    version: VERSION,
    kind,
    key: Math.random(), // The same through every edit, and another after New or Open.
    name: "",
    takeoff: NOWHERE,
    isPlaced: false, // Whether the take-off point is where the user put it, and not just somewhere on their map.
    shapes: [],
    selected: null,
    spacing: { standoff_m: null }, // Or {detail_mm}: whichever was typed last.
    height_m: null,
    ceiling_m: null,
    goal: null, // {point_m, anchor}, in the mission frame.
    goal_height_m: null,
    sensing: sensing ?? "camera",
    search: app.station.searches[0],
    detour_m: null,
    drone_count: null,
    others: [], // The URLs of a survey's other real drones, and their take-off points. See fleet.js.
    pads: [],
    minutes: null,
    flight_height_m: null,
    gain: "confidence",
    buildings_from: null, // The mission of an aerial picture.
    aside: [], // A scan's target or a survey's area, while the plan is of another kind.
    saved: null,
  };
  return withDrone(site, drone ?? firstScene(site));
}

function firstScene(site) {
  const model = site.kind === "goto" && isRig(site) ? "" : readDrone(site.drone).model;
  return droneUrl({ scene: scenesFor(app.station.scenes, site)[0].name, model });
}

/** `change` holds a new `kind` or `sensing`. A drone that does not suit it gives way to a scene that does. */
export function withKind(site, change) {
  const isLeavingScene = site.kind === "survey" && !site.isPlaced && site.shapes.every(({ isDefault }) => isDefault);
  const changed = { ...site, ...change, ...(isLeavingScene && !site.aside.length && { takeoff: NOWHERE }) };
  const all = [
    ...site.aside,
    ...site.shapes.map((shape) => (shape.role === "target" ? { ...shape, kind: site.kind } : shape)),
  ];
  const aside = all.filter(({ role, kind, isDefault }) => role === "target" && kind !== changed.kind && !isDefault);
  const needsScene = sceneFlownBy(site.drone) || (changed.kind === "goto" && isRig(changed));
  const drone = needsScene && !sceneOf(changed) ? firstScene(changed) : site.drone;
  return withDrone({ ...changed, aside, shapes: all.filter((shape) => !aside.includes(shape)) }, drone);
}

/** A scene's own target comes and goes with the scene, until the user changes it. So does any goal set on it. */
export function withDrone(site, drone) {
  const changed = { ...site, drone, shapes: site.shapes.filter(({ isDefault }) => !isDefault), selected: null };
  if (readDrone(drone).scene !== readDrone(site.drone).scene && site.goal?.anchor === "scene") changed.goal = null;
  if (!sceneOf(changed) || aimOf(changed)) return changed;
  if (site.kind === "goto") return withSceneGoal(changed, 0);
  return site.kind === "survey" ? withSceneArea(changed) : withSceneTarget(changed);
}

/** Null takes the goal away. */
export const withGoal = (site, point, anchor = drawnAnchor(site)) => ({
  ...site,
  goal: point && { point_m: point.map((at) => Number(at.toFixed(2))), anchor },
});

export function withSceneGoal(site, index) {
  const [x, y, goal_height_m] = sceneOf(site).goals_m[index];
  return { ...site, goal: { point_m: [x, y], anchor: "scene", isDefault: true }, goal_height_m };
}

export function withSceneTarget(site) {
  const { ahead_m, region_radius_m } = sceneOf(site);
  return withTypedTarget(site, { ahead_m, radius_m: region_radius_m }, { anchor: "scene", isDefault: true });
}

/** A survey needs a place on the earth, so one that has none takes the simulator's own. */
export function withSceneArea(site) {
  const { area_m, origin } = sceneOf(site);
  const placed = isOnEarth(site.takeoff) ? site : withTakeoff(site, origin, false);
  const rings = [ringOf(frameOf(placed), area_m)];
  return withNewShape(placed, { role: "target", name: null, rings, anchor: "scene", isDefault: true });
}

export function withTypedTarget(site, { ahead_m, left_m = 0, radius_m }, marks = { anchor: "drone" }) {
  const rings = [ringOf(frameOf(site), circle([ahead_m, left_m], radius_m))];
  return withNewShape(site, { role: "target", name: null, rings, ...marks });
}

const rivals = (shape, role) => shape.role === role && ["target", "fence"].includes(role);

/** A new target or fence takes the old one's place. */
export function withNewShape(site, shape) {
  const rival = site.shapes.findIndex((each) => rivals(each, shape.role));
  if (rival >= 0) return { ...site, shapes: site.shapes.with(rival, shape), selected: rival };
  return { ...site, shapes: [...site.shapes, shape], selected: site.shapes.length };
}

export const withShape = (site, index, shape) => ({
  ...site,
  shapes: site.shapes.with(index, { ...shape, isDefault: false }),
  selected: index,
});

export const withoutShapes = (site, goes) => ({
  ...site,
  shapes: site.shapes.filter((shape, index) => !goes(shape, index)),
  selected: null,
});

/** The shape that had the role is kept with none, unless it was only typed or suggested. */
export function withRole(site, index, role) {
  const chosen = { ...site.shapes[index], role, isDefault: false };
  const shapes = site.shapes.flatMap((shape, at) => {
    if (at === index) return [chosen];
    if (!rivals(shape, role)) return [shape];
    return shape.isDefault || shape.anchor === "drone" ? [] : [{ ...shape, role: null }];
  });
  return { ...site, shapes, selected: shapes.indexOf(chosen) };
}

/** Shapes stay where they are on the earth, unless they follow the drone or were sketched with no map. */
export function withTakeoff(site, change, isPlaced = true) {
  const takeoff = { ...site.takeoff, ...change };
  const [from, to] = [frameOf(site), new MissionFrame(takeoff)];
  const findsItsPlace = !isOnEarth(site.takeoff) && from.origin.distanceTo(to.origin) > ANOTHER_SITE_M;
  const isSketch = ({ rings: [[[lng, lat]]] }) => !isOnEarth(at({ lat, lng }));
  const comes = (shape) => followsDrone(site, shape) || (findsItsPlace && isSketch(shape));
  const carried = (shape) => (comes(shape) ? mapped(from, shape, (point) => point, to) : shape);
  const [shapes, aside] = [site.shapes.map(carried), site.aside.map(carried)];
  const moved = { ...site, takeoff, shapes, aside, isPlaced: isPlaced && isOnEarth(takeoff) };
  const goalStays = site.goal && !followsDrone(site, site.goal) && !findsItsPlace;
  return goalStays ? withGoal(moved, to.point(from.place(site.goal.point_m)), site.goal.anchor) : moved;
}

/** The index of the shape being edited: the one chosen, else the target. -1 if there is neither. */
export const selectedOf = (site) => site.selected ?? site.shapes.indexOf(targetOf(site));

export const at = ({ lat, lng }) => ({ latitude_deg: lat, longitude_deg: lng });
