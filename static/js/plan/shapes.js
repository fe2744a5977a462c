// A shape is {role, name, rings, anchor}: its outline and holes as [longitude, latitude], not closed.
// `anchor` is what it stands still against: "earth", "drone" or "scene". It is measured in the mission frame.
const CIRCLE_CORNERS = 48;
const ROUND_WITHIN = 0.01;

const ROLES = { fence: "Fence", "no-fly": "No-fly zone" };

export const toPoint = (frame, [lng, lat]) => frame.point({ lat, lng });
export const outlineM = (frame, shape) => shape.rings[0].map((position) => toPoint(frame, position));
export const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
export const lengthOf = (line) => line.slice(1).reduce((sum, point, index) => sum + distance(point, line[index]), 0);

export function toPosition(frame, point) {
  const { lng, lat } = frame.place(point);
  return [lng, lat];
}

export const ringOf = (frame, points) => points.map((point) => toPosition(frame, point));

export function circle([x, y], radiusM) {
  const angles = Array.from({ length: CIRCLE_CORNERS }, (_, index) => (2 * Math.PI * index) / CIRCLE_CORNERS);
  return angles.map((angle) => [x + radiusM * Math.cos(angle), y + radiusM * Math.sin(angle)]);
}

/** `sizeM` is the width of the circle about the middle that holds it. */
export function measure(frame, shape) {
  const outline = outlineM(frame, shape);
  const middle = [0, 1].map((axis) => outline.reduce((sum, point) => sum + point[axis], 0) / outline.length);
  const radii = outline.map((point) => distance(point, middle));
  const radiusM = radii.reduce((most, radius) => Math.max(most, radius));
  const isRound = outline.length >= CIRCLE_CORNERS / 2 && radii.every((each) => each > (1 - ROUND_WITHIN) * radiusM);
  return { outline, middle, sizeM: 2 * radiusM, isRound };
}

/** Changes each point in `frame`, and sets the result down in `newFrame`. */
export function mapped(frame, shape, change, newFrame = frame) {
  const rings = shape.rings.map((ring) => ringOf(newFrame, ring.map((position) => change(toPoint(frame, position)))));
  return { ...shape, rings };
}

/** Gives it a new middle or size, or turns it anticlockwise. */
export function fitted(frame, shape, { middle, sizeM, turnRad = 0 }) {
  const old = measure(frame, shape);
  const [[oldX, oldY], [newX, newY]] = [old.middle, middle ?? old.middle];
  const scale = sizeM && old.sizeM ? sizeM / old.sizeM : 1;
  const [cos, sin] = [scale * Math.cos(turnRad), scale * Math.sin(turnRad)];
  return mapped(frame, shape, ([x, y]) => [
    newX + cos * (x - oldX) - sin * (y - oldY),
    newY + sin * (x - oldX) + cos * (y - oldY),
  ]);
}

/** Like Array's toSpliced, on the outline's corners. */
export const withCorners = (shape, ...splice) => ({
  ...shape,
  rings: shape.rings.with(0, shape.rings[0].toSpliced(...splice)),
});

/** For Leaflet, on the take-off point's side of the 180th meridian. */
export const placesOf = (frame, ring) => ring.map((position) => frame.place(toPoint(frame, position)));

export const aimTitle = ({ kind }) => (kind === "survey" ? "Area" : "Target");

/** What the list and the map call each shape. */
export function titles({ shapes, kind }) {
  const counts = {};
  return shapes.map(({ role, name }) => {
    counts[role] = (counts[role] ?? 0) + 1;
    if (role === "target") return aimTitle({ kind });
    if (role === "fence") return ROLES[role];
    return name || `${ROLES[role] ?? "Shape"} ${counts[role]}`;
  });
}
