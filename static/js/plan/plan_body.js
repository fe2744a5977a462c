// Between the draft and the API's plan.
import { app } from "../app.js";
import { isSimulated } from "../format.js";
import { isRig } from "../kinds.js";
import { countOf, othersOf, padsOf } from "./fleet.js";
import { distance, measure, toPoint, toPosition } from "./shapes.js";
import * as sites from "./site.js";

const CLEAR_OF_IMPORT_M = 4;

const rounded = (value, digits) => Number(value.toFixed(digits));
const wrapped = ([lng, lat]) => [rounded(lng - 360 * Math.round(lng / 360), 9), rounded(lat, 9)];
const feature = (type, coordinates, properties) => ({ type: "Feature", properties, geometry: { type, coordinates } });

function regionOf(site) {
  const { shapes, takeoff } = site;
  const polygons = shapes.map(({ role, name, rings }) =>
    feature(
      "Polygon",
      rings.map((ring) => [...ring, ring[0]].map(wrapped)),
      { role, name },
    ),
  );
  const pads = padsOf(site).map((pad) => toPosition(sites.frameOf(site), pad));
  const points = [[takeoff.longitude_deg, takeoff.latitude_deg], ...pads].map((place) =>
    feature("Point", wrapped(place), { role: "takeoff", heading: takeoff.heading_deg }),
  );
  return { type: "FeatureCollection", features: [...polygons, ...points] };
}

/** A lone circle with no place on the earth is a typed target. Anything else is a region. */
function whereOf(site) {
  const isAtRest = Object.values(site.takeoff).every((value) => value === 0);
  if (isAtRest && !site.shapes.length) return {};
  const lone = isAtRest && site.kind === "scan" && site.shapes.length === 1 && sites.targetOf(site);
  const { middle, sizeM, isRound } = lone ? measure(sites.frameOf(site), lone) : {};
  if (!isRound) return { region: regionOf(site) };
  const [ahead_m, left_m, radius_m] = [...middle, sizeM / 2].map((value) => rounded(value, 3));
  return { target: { ahead_m, left_m, radius_m } };
}

function surveyOf(site) {
  const { drone, minutes, flight_height_m, gain, buildings_from } = site;
  const fleet = isSimulated(drone) ? { drone_count: countOf(site) } : { drones: [drone, ...othersOf(site)] };
  return { ...fleet, minutes, height_m: flight_height_m, gain, buildings_from };
}

export function planOf(site) {
  const { kind, drone, spacing, height_m, ceiling_m, goal, sensing, detour_m } = site;
  const search = isRig(site) ? null : site.search;
  const goal_m = goal && [...goal.point_m, site.goal_height_m ?? app.station.goal_height_m];
  const own = { scan: { ...spacing, height_m }, goto: { goal_m, sensing, search, detour_m }, survey: surveyOf(site) }[
    kind
  ];
  return { kind, drone, name: site.name.trim() || undefined, ...whereOf(site), ...own, ceiling_m };
}

function readRegion(region, anchor) {
  const ofType = (type) => (region?.features ?? []).filter(({ geometry }) => geometry?.type === type);
  const polygons = ofType("Polygon");
  const shapes = polygons.map(({ properties, geometry }) => ({
    role: properties?.role === undefined && polygons.length === 1 ? "target" : (properties?.role ?? null),
    name: properties?.name ?? null,
    rings: geometry.coordinates.map((ring) => ring.slice(0, -1).map((position) => position.slice(0, 2))),
    anchor,
  }));
  const [point, ...others] = ofType("Point");
  const [lng, lat] = point?.geometry.coordinates ?? [];
  const heading = point?.properties?.heading;
  const facing = Number.isFinite(heading) ? { heading_deg: heading } : {};
  const pads = others.map(({ geometry }) => geometry.coordinates);
  return { shapes, pads, takeoff: point && { ...sites.at({ lat, lng }), ...facing } };
}

function withFigures(site, { name, standoff_m = null, detail_mm = null, height_m = null, ceiling_m = null }) {
  const spacing = detail_mm === null ? { standoff_m } : { detail_mm };
  return {
    ...site,
    name: name ?? "",
    spacing,
    [site.kind === "survey" ? "flight_height_m" : "height_m"]: height_m,
    ceiling_m,
  };
}

/** A Go to has no target, and a polygon that was taken for one may be a fence or a zone: the user must say. */
const suited = ({ kind }, shapes) =>
  shapes.map((shape) => (kind === "goto" && shape.role === "target" ? { ...shape, role: null } : shape));

function withRegion(site, region) {
  const { shapes, takeoff, pads } = readRegion(region, sites.drawnAnchor(site));
  return { ...withPads(sites.withTakeoff(site, takeoff), pads), shapes: suited(site, shapes), selected: null };
}

const withPads = (site, positions) => ({ ...site, pads: positions.map((each) => toPoint(sites.frameOf(site), each)) });

function withSurvey(site, { drones, drone_count, minutes = null, gain, buildings_from = null }) {
  const fleet = { drone_count: drones?.length ?? drone_count ?? null, others: drones?.slice(1) ?? [] };
  return { ...site, ...fleet, minutes, gain: gain ?? site.gain, buildings_from };
}

export function siteOf(plan) {
  const { goal_m, search, detour_m = null } = plan;
  const blank = withSurvey(
    withFigures(sites.blankSite({ ...plan, drone: plan.drones?.[0] ?? plan.drone }), plan),
    plan,
  );
  if (plan.target) return sites.withTypedTarget(blank, plan.target);
  const site = { ...(plan.region ? withRegion(blank, plan.region) : blank), search: search ?? blank.search, detour_m };
  return goal_m ? { ...sites.withGoal(site, goal_m.slice(0, 2)), goal_height_m: goal_m[2] } : site;
}

/** Takes over what another screen changed. A target boxed in the video leaves the fence and the zones as they are. */
export function withChanges(site, plan) {
  const ours = planOf(site);
  const differs = (key) => plan[key] && JSON.stringify(plan[key]) !== JSON.stringify(ours[key]);
  if (differs("kind")) return siteOf(plan);
  if (differs("region")) return siteOf({ ...ours, target: null, ...plan });
  let changed = withFigures(site, { ...ours, ...plan });
  if (differs("drone")) changed = sites.withDrone(changed, plan.drone);
  return differs("target") ? sites.withTypedTarget(changed, plan.target) : changed;
}

/** Adds a file's shapes. Its target and fence replace the draft's; no zone is ever dropped. */
export function withImport(site, region) {
  const { shapes: read, takeoff, pads } = readRegion(region, "earth");
  const shapes = suited(site, read);
  const outlines = new Set(site.shapes.map(({ rings }) => JSON.stringify(rings)));
  const isNew = ({ role, rings }) => ["target", "fence"].includes(role) || !outlines.has(JSON.stringify(rings));
  const first = shapes.find(({ role }) => role === "target") ?? shapes[0];
  const isBegun = sites.isOnEarth(site.takeoff) && site.shapes.some(({ anchor }) => anchor === "earth");
  const isGuessed = Boolean(first) && !takeoff && !site.isPlaced && !isBegun;
  let changed = site;
  if (takeoff) changed = withPads(sites.withTakeoff(site, takeoff), pads);
  if (isGuessed) changed = sites.withTakeoff(site, southOf(first), false);
  const frame = sites.frameOf(changed);
  const isLeftBehind = ({ role, rings }) =>
    role === "target" && distance(toPoint(frame, rings[0][0]), [0, 0]) > sites.ANOTHER_SITE_M;
  changed = shapes.filter(isNew).reduce(sites.withNewShape, sites.withoutShapes(changed, isLeftBehind));
  const undecided = changed.shapes.findIndex(({ role }) => role === null);
  return { site: { ...changed, selected: undecided < 0 ? null : undecided }, shapes, isGuessed };
}

/** A survey of all of an aerial picture. A take-off point that the user has placed near it stays. */
export function withPicture(site, { mission_id, footprint, drone }) {
  const area = { role: "target", name: null, rings: [footprint], anchor: "earth" };
  let changed = site.kind === "survey" ? site : sites.withKind(site, { kind: "survey" });
  const places = L.latLngBounds(footprint.map(([lng, lat]) => [lat, lng]));
  if (drone) {
    changed = sites.withDrone(changed, drone);
    changed = sites.withTakeoff(changed, sites.sceneOf(changed).origin, false);
  } else if (!site.isPlaced || !places.pad(1).contains(sites.frameOf(site).origin)) {
    changed = sites.withTakeoff(changed, southOf(area), false);
  }
  return { ...sites.withNewShape(changed, area), buildings_from: mission_id };
}

function southOf({ rings: [outline] }) {
  const [lng, lat] = outline.reduce((lowest, position) => (position[1] < lowest[1] ? position : lowest));
  const frame = sites.frameOf({ takeoff: { ...sites.at({ lat, lng }), heading_deg: 0 } });
  return { ...sites.at(frame.offset(0, -CLEAR_OF_IMPORT_M)), heading_deg: 0 };
}
