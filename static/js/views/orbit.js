// The camera of a 3D view, turned by mouse, touch or keyboard. It works in glTF's axes, with y up.
import * as THREE from "three";
import { OrbitControls } from "../../vendor/three/controls/OrbitControls.js";

const WIDE_DEG = 42;
const PARALLEL_DEG = 1; // From so far off, the picture is as good as an orthographic one.
const SCENE_RADII = 60; // Nothing is drawn further from the framed thing.
const TURN_RAD = Math.PI / 24;
const PAN_PX = 24;
const ZOOM = 0.85;
const FILLED_SHARE = 0.9; // Of the view, by what is framed.

/** Right and down, for each arrow key. */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Where the camera stands. Top has x to the right; front looks along y, and side along x. */
const SIDES = { top: [0, -1e-4, 1], front: [0, -1, 0], side: [-1, 0, 0] };

export const gltfFromMission = ({ x, y, z }) => new THREE.Vector3(x, z, -y);
export const missionFromGltf = ({ x, y, z }) => new THREE.Vector3(x, -z, y);

export class Orbit {
  camera = new THREE.PerspectiveCamera(WIDE_DEG);
  controls;
  #box;
  #from;
  #turnRad;
  #side = null;
  #isMoved = false;

  constructor(canvas) {
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.zoomToCursor = true;
    this.controls.addEventListener("change", () => (this.#isMoved = true));
    canvas.addEventListener("keydown", (event) => this.#press(event));
  }

  /** `box` is in the mission frame. `from`, the camera's direction from it, and the sides are turned by `turnRad`. */
  frame(box, from, turnRad) {
    [this.#from, this.#turnRad, this.#side, this.#isMoved] = [from, turnRad, null, false];
    this.reframe(box);
  }

  /** Changes what "the whole" is. A camera that the operator has moved stays where it is. */
  reframe(box) {
    this.#box = new THREE.Box3().setFromPoints([box.min, box.max].map(gltfFromMission));
    if (!this.#isMoved) this.look(this.#side);
  }

  /** Shows the whole of the framed thing from "top", "front" or "side", or with null in perspective. */
  look(side) {
    const { camera, controls } = this;
    const back = gltfFromMission(side ? new THREE.Vector3(...SIDES[side]) : this.#from);
    back.applyAxisAngle(THREE.Object3D.DEFAULT_UP, this.#turnRad).normalize();
    camera.fov = side ? PARALLEL_DEG : WIDE_DEG;
    const distance = this.#distanceThatFits(back);
    this.#box.getCenter(controls.target);
    camera.position.copy(controls.target).addScaledVector(back, distance);
    Object.assign(controls, { minDistance: distance / 200, maxDistance: 8 * distance });
    controls.update();
    [this.#side, this.#isMoved] = [side, false];
  }

  /** Until the operator moves the camera, the framing follows the shape of the view. */
  resize(aspect) {
    this.camera.aspect = aspect;
    if (!this.#isMoved) this.look(this.#side);
  }

  /** For when all that is shown grows by `factor` about the origin: the picture stays as it is. */
  scale(factor) {
    this.#isMoved = true;
    for (const point of [this.camera.position, this.controls.target, this.#box.min, this.#box.max]) {
      point.multiplyScalar(factor);
    }
    this.controls.minDistance *= factor;
    this.controls.maxDistance *= factor;
    this.controls.update();
  }

  turn(right, down) {
    this.controls.rotateLeft(right * TURN_RAD);
    this.controls.rotateUp(down * TURN_RAD);
  }

  /** Keeps the depth range tight, whatever the model's size. */
  prepare() {
    const { camera } = this;
    const { center, radius } = this.#box.getBoundingSphere(new THREE.Sphere());
    const [distance, reach] = [camera.position.distanceTo(center), SCENE_RADII * radius];
    camera.near = Math.max(distance - reach, this.controls.getDistance() / 100);
    camera.far = distance + reach;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  #distanceThatFits(back) {
    const right = new THREE.Vector3(0, 1, 0).cross(back).normalize();
    const up = back.clone().cross(right);
    const half = this.#box.getSize(new THREE.Vector3()).divideScalar(2);
    const slope = FILLED_SHARE * Math.tan(THREE.MathUtils.degToRad(this.camera.fov / 2));
    const needs = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => {
      const corner = new THREE.Vector3(...[1, 2, 4].map((bit) => (bits & bit ? 1 : -1))).multiply(half);
      const reach = Math.max(Math.abs(corner.dot(right)) / this.camera.aspect, Math.abs(corner.dot(up)));
      return corner.dot(back) + reach / slope;
    });
    return Math.max(...needs, half.length());
  }

  #press(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey) this.controls.pan(PAN_PX * arrow[0], PAN_PX * arrow[1]);
    else if (arrow) this.turn(...arrow);
    else if (["+", "="].includes(event.key)) this.controls.dollyIn(ZOOM);
    else if (event.key === "-") this.controls.dollyOut(ZOOM);
    else return;
    event.preventDefault();
  }
}
