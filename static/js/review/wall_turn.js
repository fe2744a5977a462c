// How a building stands in the mission frame, so that the side views and the crop can be square to its walls.
import * as THREE from "three";

const MOST_SAMPLES = 20_000;
const STEEPEST_NORMAL = 0.3; // The z of a wall's normal.
const LEAST_AGREEMENT = 0.3; // A round or shapeless thing has less, and no way that it faces.

/** Counter-clockwise from x, between -45° and 45°. Four times its angle is the same for all four walls of a box. */
export function wallTurnRad({ index, attributes }) {
  const [triangle, normal] = [new THREE.Triangle(), new THREE.Vector3()];
  let [cosines, sines, wallArea] = [0, 0, 0];
  for (let at = 0; at < index.count; at += 3 * Math.ceil(index.count / 3 / MOST_SAMPLES)) {
    triangle.setFromAttributeAndIndices(attributes.position, ...index.array.subarray(at, at + 3)).getNormal(normal);
    if (Math.abs(normal.z) > STEEPEST_NORMAL) continue;
    const [area, angleRad] = [triangle.getArea(), 4 * Math.atan2(normal.y, normal.x)];
    cosines += area * Math.cos(angleRad);
    sines += area * Math.sin(angleRad);
    wallArea += area;
  }
  return Math.hypot(cosines, sines) > LEAST_AGREEMENT * wallArea ? Math.atan2(sines, cosines) / 4 : 0;
}
