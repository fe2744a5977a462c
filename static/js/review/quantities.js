// How a measurement is written, and how it is drawn on the model.
import * as THREE from "three";

const POWERS = { distance: "", height: "", area: "²", volume: "³" };

/** A model with no scale has "units", never metres. */
export const unitOf = (kind, unit) => `${unit ? "m" : "units"}${POWERS[kind]}`;

const decimalsFor = (size, digits) => Math.min(12, Math.max(0, digits - 1 - Math.floor(Math.log10(size || 1))));

/** The doubt keeps one digit, or two if it starts with 1, and the value ends at the same place. */
export function withDoubt({ kind, value, doubt, unit }) {
  const decimals = decimalsFor(doubt, doubt.toExponential().startsWith("1") ? 2 : 1);
  return `${value.toFixed(decimals)} ± ${doubt.toFixed(decimals)} ${unitOf(kind, unit)}`;
}

export const roughly = (value, kind, unit) => `${value.toFixed(decimalsFor(value, 3))} ${unitOf(kind, unit)}`;

const middleOf = (points) =>
  points.reduce((sum, point) => sum.add(point), new THREE.Vector3()).divideScalar(points.length);

/** The shape for a Sketch. */
export function shapeOf(kind, points) {
  if (kind === "height" && points.length === 2) {
    const [low, high] = [...points].sort((a, b) => a.z - b.z);
    const above = low.clone().setZ(high.z);
    return { dots: points, lines: [[low, above]], guides: [[above, high]], anchor: middleOf([low, above]) };
  }
  if (POWERS[kind]) return { dots: points, lines: [[...points, points[0]]], face: points, anchor: middleOf(points) };
  const half = Math.max(1, Math.floor(points.length / 2));
  return { dots: points, lines: [points], anchor: middleOf(points.slice(half - 1, half + 1)) };
}

/** For the label of an unfinished measurement. The station works out the real value. A volume shows its base. */
export function preview(kind, points, unit) {
  if (points.length < (POWERS[kind] ? 3 : 2)) return "";
  if (kind === "height") return roughly(Math.abs(points[1].z - points[0].z), kind, unit);
  if (kind === "distance") {
    const length = points.slice(1).reduce((sum, point, index) => sum + point.distanceTo(points[index]), 0);
    return roughly(length, kind, unit);
  }
  const twice = points.reduce(
    (sum, point, index) => sum.add(point.clone().cross(points.at(index - 1))),
    new THREE.Vector3(),
  );
  return `${kind === "volume" ? "Base " : ""}${roughly(twice.length() / 2, "area", unit)}`;
}
