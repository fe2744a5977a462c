// Fewer triangles for a piece of the live mesh. Without a GPU a frame's cost is in its triangles, and most are smaller
// than a pixel.
import { BufferAttribute, BufferGeometry, Vector3 } from "three";

const CELL_EDGES = 3;
const MEASURED_EDGES = 200;
const CELLS_A_SIDE = 2 ** 16;

/** The vertices of each cell become one. Those on the bounding box stay, so no crack opens towards the next piece. */
export function coarser(geometry) {
  const { position, color } = geometry.attributes;
  geometry.computeBoundingBox();
  const [low, high] = [geometry.boundingBox.min.toArray(), geometry.boundingBox.max.toArray()];
  const cell = CELL_EDGES * usualEdge(geometry);
  const [numbers, merged, counts, points, colours] = [new Map(), new Uint32Array(position.count), [], [], []];
  for (let vertex = 0; vertex < position.count; vertex++) {
    let [key, isOuter] = [0, false];
    for (let axis = 0; axis < 3; axis++) {
      const place = position.array[3 * vertex + axis];
      isOuter ||= place === low[axis] || place === high[axis];
      key = key * CELLS_A_SIDE + Math.floor((place - low[axis]) / cell);
    }
    if (isOuter) key = -1 - vertex;
    if (!numbers.has(key)) numbers.set(key, counts.push(0) - 1);
    const number = (merged[vertex] = numbers.get(key));
    const weight = 1 / ++counts[number];
    for (let axis = 0; axis < 3; axis++) {
      const [to, from] = [3 * number + axis, 3 * vertex + axis];
      points[to] = (1 - weight) * (points[to] ?? 0) + weight * position.array[from];
      colours[to] = (1 - weight) * (colours[to] ?? 0) + weight * color.array[from];
    }
  }
  const [corners, kept] = [geometry.index.array.map((vertex) => merged[vertex]), []];
  for (let at = 0; at < corners.length; at += 3) {
    const [a, b, c] = [corners[at], corners[at + 1], corners[at + 2]];
    if (a !== b && b !== c && c !== a) kept.push(a, b, c);
  }
  return new BufferGeometry()
    .setAttribute("position", new BufferAttribute(Float32Array.from(points), 3))
    .setAttribute("color", new BufferAttribute(Float32Array.from(colours), 3))
    .setIndex(kept);
}

function usualEdge({ index, attributes: { position } }) {
  const corner = (at) => new Vector3().fromBufferAttribute(position, index.array[at]);
  const count = Math.min(MEASURED_EDGES, index.count / 3);
  const lengths = Array.from({ length: count }, (_, face) => corner(3 * face).distanceTo(corner(3 * face + 1)));
  return lengths.sort((a, b) => a - b)[Math.floor(count / 2)];
}
