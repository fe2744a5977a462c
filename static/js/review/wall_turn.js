// How a building stands in the mission frame, so that the side views and the crop can be square to its walls.
// The drawings use the same rule (app/missions/export/squaring.py). It runs here too, since the station loads no mesh.
import * as THREE from "three";

const MOST_SAMPLES = 20_000;
const STEEP = 0.35; // The z of a wall's normal.
const SQUARE_RAD = THREE.MathUtils.degToRad(8);
const LEAST_SQUARE_SHARE = 0.35; // Of the walls' area. A round or shapeless thing has less, and no way that it faces.
const TRIALS = 45;
const REFINEMENTS = 8;

const offSquareRad = (angleRad) => THREE.MathUtils.euclideanModulo(angleRad + Math.PI / 4, Math.PI / 2) - Math.PI / 4;

/** Counter-clockwise from x, between -45° and 45°: the direction that most of the walls are square to. */
export function wallTurnRad(geometry) {
  const walls = wallsOf(geometry);
  const trials = Array.from({ length: TRIALS }, (_, trial) => squareTo(walls, (trial * Math.PI) / 2 / TRIALS));
  let best = trials.reduce((one, other) => (other.area > one.area ? other : one));
  if (!best.area) return 0;
  for (let round = 0; round < REFINEMENTS; round++) best = squareTo(walls, best.meanRad);
  const wallArea = walls.reduce((sum, { area }) => sum + area, 0);
  return best.area >= LEAST_SQUARE_SHARE * wallArea ? offSquareRad(best.meanRad) : 0;
}

function wallsOf({ index, attributes }) {
  const [triangle, normal, walls] = [new THREE.Triangle(), new THREE.Vector3(), []];
  for (let at = 0; at < index.count; at += 3 * Math.ceil(index.count / 3 / MOST_SAMPLES)) {
    triangle.setFromAttributeAndIndices(attributes.position, ...index.array.subarray(at, at + 3)).getNormal(normal);
    if (Math.abs(normal.z) < STEEP) walls.push({ area: triangle.getArea(), facingRad: Math.atan2(normal.y, normal.x) });
  }
  return walls;
}

/** The area and the mean direction of the walls that are about square to this one. */
function squareTo(walls, turnRad) {
  let [area, moment] = [0, 0];
  for (const wall of walls) {
    const offRad = offSquareRad(wall.facingRad - turnRad);
    if (Math.abs(offRad) < SQUARE_RAD) [area, moment] = [area + wall.area, moment + wall.area * offRad];
  }
  return { area, meanRad: turnRad + moment / area };
}
