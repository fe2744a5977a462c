// The things in a 3D view. All but the grid are in the mission frame, with z up.
import * as THREE from "three";
import { themeColour } from "../dom.js";

const GRID_REACH = 16;
const VIEW_DEPTH = 0.22;
const CORNERS = [
  [1, 1],
  [1, -1],
  [-1, -1],
  [-1, 1],
];
export const LINEAR = Array.from({ length: 256 }, (_, byte) => new THREE.Color(byte << 16).r);
// Flat shading shows the shape of a surface whose colours are still coarse.
export const SHADED = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true, side: THREE.DoubleSide });

export function chunkMesh(chunk, bytesOf, material) {
  const colours = Float32Array.from(new Uint8Array(bytesOf(chunk.colours)), (byte) => LINEAR[byte]);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(new Float32Array(bytesOf(chunk.vertices_m)), 3))
    .setAttribute("color", new THREE.BufferAttribute(colours, 3))
    .setIndex(new THREE.BufferAttribute(new Uint32Array(bytesOf(chunk.triangles)), 1));
  return new THREE.Mesh(geometry, material);
}

export function discard(object) {
  object?.removeFromParent();
  object?.traverse(({ geometry, material }) => {
    geometry?.dispose();
    material?.map?.dispose();
  });
}

export class Polyline extends THREE.Line {
  constructor(colour, opacity = 1) {
    super(
      new THREE.BufferGeometry(),
      new THREE.LineBasicMaterial({ color: themeColour(colour), transparent: true, opacity }),
    );
  }

  /** Points without a height lie just above the ground. */
  show(points) {
    this.geometry.dispose();
    this.geometry = new THREE.BufferGeometry().setFromPoints(
      points.map(([x, y, z = 0.06]) => new THREE.Vector3(x, y, z)),
    );
  }
}

/** A small pyramid for each place from which a camera looks, or will. */
export class ViewMarks extends THREE.LineSegments {
  size = 1;

  constructor(colour = "plan", opacity = 0.8) {
    super(
      new THREE.BufferGeometry(),
      new THREE.LineBasicMaterial({ color: themeColour(colour), transparent: true, opacity }),
    );
  }

  /** A view is level unless it has `forward`, a unit vector. */
  show(views) {
    const points = views.flatMap(({ position_m, yaw_rad, forward = [Math.cos(yaw_rad), Math.sin(yaw_rad), 0] }) => {
      const [eye, ahead] = [position_m, forward].map((vector) => new THREE.Vector3(...vector));
      const right = new THREE.Vector3(Math.sin(yaw_rad), -Math.cos(yaw_rad), 0);
      const up = right.clone().cross(ahead);
      const corners = CORNERS.map(([x, y]) => {
        const offset = ahead
          .clone()
          .addScaledVector(right, 0.5 * x)
          .addScaledVector(up, 0.38 * y);
        return eye.clone().addScaledVector(offset, VIEW_DEPTH * this.size);
      });
      return corners.flatMap((corner, index) => [eye, corner, corner, corners.at(index - 1)]);
    });
    this.geometry.dispose();
    this.geometry = new THREE.BufferGeometry().setFromPoints(points);
  }
}

/** Unit squares that fade with distance, in short pieces: software GL drops lines that reach behind the camera. */
export function groundGrid() {
  const points = [];
  for (let a = -GRID_REACH; a < GRID_REACH; a++) {
    for (let b = -GRID_REACH; b < GRID_REACH; b++) {
      if (Math.hypot(a, b) < GRID_REACH) points.push([a, b], [a + 1, b], [a, b], [a, b + 1]);
    }
  }
  const [near, far] = ["line", "view"].map((name) => new THREE.Color(themeColour(name)));
  const colours = points.flatMap((point) =>
    near
      .clone()
      .lerp(far, Math.min(1, Math.hypot(...point) / GRID_REACH))
      .toArray(),
  );
  const geometry = new THREE.BufferGeometry()
    .setFromPoints(points.map(([x, z]) => new THREE.Vector3(x, -0.1, z))) // Under the measured ground.
    .setAttribute("color", new THREE.Float32BufferAttribute(colours, 3));
  return new THREE.LineSegments(geometry, new THREE.LineBasicMaterial({ vertexColors: true }));
}

/** Three times a Tello's size, so that it can be seen, with a pyramid where its camera looks. */
export function droneModel() {
  const material = new THREE.MeshBasicMaterial({ color: themeColour("text") });
  const drone = new THREE.Group().add(new THREE.Mesh(new THREE.BoxGeometry(0.24, 0.12, 0.07), material));
  for (const [x, y] of [
    [1, 1],
    [1, -1],
    [-1, 1],
    [-1, -1],
  ]) {
    drone.add(new THREE.Mesh(new THREE.TorusGeometry(0.1, 0.016, 6, 20).translate(0.14 * x, 0.14 * y, 0.03), material));
  }
  const [eye, a, b, c, d] = [
    [0.12, 0, 0],
    [0.9, 0.4, 0.13],
    [0.9, -0.4, 0.13],
    [0.9, -0.4, -0.5],
    [0.9, 0.4, -0.5],
  ];
  const view = new Polyline("accent", 0.7);
  view.show([eye, a, b, eye, c, d, eye, b, c, d, a]);
  return drone.add(view);
}
