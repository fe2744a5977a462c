// The handles that move, size, turn and reshape one shape.
import { distance, fitted, measure, withCorners } from "../plan/shapes.js";
import { RAD_PER_DEG } from "../views/mission_frame.js";
import { HANDLE_PX } from "./handles.js";

const MOST_CORNERS = 60; // Of more, only those in view get handles, once so few are.
const LEAST_SIZE_M = 0.2;

export const pxPerMetre = (map, frame) => map.project(frame.origin).distanceTo(map.project(frame.offset(1, 0)));

/** `become(shape)` gives the state with the shape changed, and `removed()` the state without it. */
export function shapeHandles(map, frame, shape, { title, become, removed }) {
  const handleM = HANDLE_PX / pxPerMetre(map, frame);
  const { outline, middle, sizeM, isRound } = measure(frame, shape);
  if (sizeM < handleM) return {};
  const refit = (change) => become(fitted(frame, shape, change));
  const move = {
    label: `Move ${title}`,
    kind: "move",
    place: frame.place(middle),
    moved: (place) => refit({ middle: frame.point(place) }),
    removed,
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
  return { move, turn, ...cornerHandles(map.getBounds(), frame, outline, handleM, splice) };
}

function cornerHandles(view, frame, outline, handleM, splice) {
  const handles = {};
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
