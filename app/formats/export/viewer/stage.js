// The model, and the camera that goes round it. Everything is in the mission frame, with z up.
import * as THREE from "three";
import { OrbitControls } from "three/orbit";

const TURN_RAD = Math.PI / 24;
const SLIDE_PX = 24;
const ZOOM = 0.85;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const LINEAR = Array.from({ length: 256 }, (_, byte) => new THREE.Color(byte << 16).r);
const linear = (bytes) => Float32Array.from(bytes, (byte) => LINEAR[byte]);

function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

async function meshOf({ positions, triangles, uv, jpeg, colours, rgb }) {
  const floats = (base64, size) => new THREE.BufferAttribute(new Float32Array(unpack(base64).buffer), size);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", floats(positions, 3))
    .setIndex(new THREE.BufferAttribute(new Uint32Array(unpack(triangles).buffer), 1));
  if (jpeg) {
    const map = new THREE.Texture(await createImageBitmap(new Blob([unpack(jpeg)])));
    Object.assign(map, { colorSpace: THREE.SRGBColorSpace, anisotropy: 8, flipY: false, needsUpdate: true });
    geometry.setAttribute("uv", floats(uv, 2));
    return new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ map, side: THREE.DoubleSide }));
  }
  const material = new THREE.MeshLambertMaterial({ vertexColors: !rgb, flatShading: true, side: THREE.DoubleSide });
  if (rgb) material.color.setRGB(...linear(rgb));
  else geometry.setAttribute("color", new THREE.BufferAttribute(linear(unpack(colours)), 3));
  return new THREE.Mesh(geometry, material);
}

export class Stage extends EventTarget {
  scene = new THREE.Scene();
  camera = new THREE.PerspectiveCamera(40);
  #model;
  #renderer;
  #controls;
  #isDue = false;

  static async open(canvas, parts) {
    return new Stage(canvas, new THREE.Group().add(...(await Promise.all(parts.map(meshOf)))));
  }

  constructor(canvas, model) {
    super();
    [this.canvas, this.#model] = [canvas, model];
    this.bounds = new THREE.Box3().setFromObject(model).getBoundingSphere(new THREE.Sphere());
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.camera.up.set(0, 0, 1);
    Object.assign(this.camera, { near: this.bounds.radius / 200, far: this.bounds.radius * 100 });
    const lamp = new THREE.DirectionalLight(0xffffff, 1.6);
    lamp.position.set(1, -2, 3);
    this.scene.add(model, lamp, new THREE.AmbientLight(0xffffff, 1.8));
    this.#controls = Object.assign(new OrbitControls(this.camera, canvas), { maxDistance: this.bounds.radius * 30 });
    this.#controls.addEventListener("change", () => this.redraw());
    canvas.addEventListener("keydown", (event) => this.#steer(event));
    new ResizeObserver(() => this.#fit()).observe(canvas);
    this.#fit();
    this.reset();
  }

  reset() {
    const { fov, aspect } = this.camera;
    const halfRad = Math.atan(Math.tan(THREE.MathUtils.degToRad(fov / 2)) * Math.min(1, aspect));
    this.#controls.target.copy(this.bounds.center);
    this.camera.position.set(-0.5, -1, 0.55).setLength(this.bounds.radius / Math.sin(halfRad)).add(this.bounds.center);
    this.#controls.update();
    this.redraw();
  }

  /** The point of the model under a place on the canvas, given in pixels, or null. */
  pick(x, y) {
    const caster = new THREE.Raycaster();
    this.camera.updateMatrixWorld();
    const { clientWidth, clientHeight } = this.canvas;
    caster.setFromCamera({ x: (2 * x) / clientWidth - 1, y: 1 - (2 * y) / clientHeight }, this.camera);
    return caster.intersectObject(this.#model)[0]?.point ?? null;
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#renderer.render(this.scene, this.camera);
      this.dispatchEvent(new Event("drawn"));
    });
  }

  #fit() {
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.setSize(this.canvas.clientWidth, this.canvas.clientHeight, false);
    this.camera.aspect = this.canvas.clientWidth / this.canvas.clientHeight;
    this.camera.updateProjectionMatrix();
    this.redraw();
  }

  #steer(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [left, up] = ARROWS[event.key] ?? [];
    if (left !== undefined && event.shiftKey) {
      this.#controls.pan(left * SLIDE_PX, up * SLIDE_PX);
    } else if (left !== undefined) {
      this.#controls.rotateLeft(left * TURN_RAD);
      this.#controls.rotateUp(up * TURN_RAD);
    } else if (["+", "="].includes(event.key)) this.#controls.dollyIn(ZOOM);
    else if (event.key === "-") this.#controls.dollyOut(ZOOM);
    else return;
    event.preventDefault();
  }
}
