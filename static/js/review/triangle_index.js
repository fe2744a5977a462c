// Finds where a ray meets a mesh, quickly enough to follow the pointer.
import * as THREE from "three";

const RUN = 128; // Triangles that follow each other in a file lie near each other, so a run has a small box.

export class TriangleIndex {
  #runs = [];

  constructor(geometries) {
    const corner = new THREE.Vector3();
    for (const { index, attributes } of geometries) {
      for (let start = 0; start < index.count; start += 3 * RUN) {
        const [corners, box] = [index.array.subarray(start, start + 3 * RUN), new THREE.Box3()];
        for (const each of corners) box.expandByPoint(corner.fromBufferAttribute(attributes.position, each));
        this.#runs.push({ box, corners, position: attributes.position });
      }
    }
  }

  /** The nearest meeting as `{point, range, isBack}`, or null. */
  cast(ray) {
    const [triangle, point, normal] = [new THREE.Triangle(), new THREE.Vector3(), new THREE.Vector3()];
    let nearest = null;
    for (const { box, corners, position } of this.#runs) {
      if (!ray.intersectsBox(box)) continue;
      for (let at = 0; at < corners.length; at += 3) {
        const { a, b, c } = triangle.setFromAttributeAndIndices(
          position,
          corners[at],
          corners[at + 1],
          corners[at + 2],
        );
        if (!ray.intersectTriangle(a, b, c, false, point)) continue;
        const range = point.distanceTo(ray.origin);
        if (nearest && nearest.range <= range) continue;
        nearest = { range, point: point.clone(), isBack: triangle.getNormal(normal).dot(ray.direction) > 0 };
      }
    }
    return nearest;
  }
}
