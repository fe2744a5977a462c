// The 3D view: the live mesh or a finished one, with the coverage, the paths and the drone.
import * as THREE from "three";
import { OrbitControls } from "../../vendor/three/controls/OrbitControls.js";
import { CoverageLayer, GRADES, readPatches } from "./coverage_layer.js";
import { byId, setText, themeColour } from "../dom.js";
import * as format from "../format.js";
import { Polyline, SHADED, chunkMesh, discard, droneModel, groundGrid, triangleCount } from "./model_parts.js";
import { PacedRenderer, hiddenContext } from "./paced_renderer.js";

const NO_WEBGL = "This browser has no WebGL 2, so it cannot show the model. The mesh is made all the same.";
const VIEW_FROM = new THREE.Vector3(-1, 0.62, 0.6).normalize(); // Behind take-off and to its right, in glTF's axes.

export class ModelView {
  #scene = new THREE.Scene();
  #camera = new THREE.PerspectiveCamera(42, 1, 0.1, 300);
  #controls = new OrbitControls(this.#camera, byId("model"));
  #renderer = null;
  #live = new THREE.Group();
  #chunks = new Map();
  #coverage = new CoverageLayer();
  #patches = [];
  #result = null;
  #note = "";
  #region = new Polyline("plan", 0.8);
  #path = new Polyline("accent");
  #ahead = new Polyline("text");
  #drone = droneModel();
  #grid = groundGrid();
  #ringM = [
    [0, -6],
    [12, 6],
  ];

  constructor() {
    const mission = new THREE.Group().rotateX(-Math.PI / 2);
    mission.add(this.#live, this.#coverage.tiles, this.#region, this.#path, this.#ahead, this.#drone);
    const sun = new THREE.DirectionalLight("white", 1.3);
    sun.position.set(-2, 4, 1);
    this.#scene.add(mission, this.#grid, sun, new THREE.AmbientLight("white", 2.3));
    this.#scene.background = new THREE.Color(themeColour("view"));
    this.#drone.visible = false;

    const context = hiddenContext();
    if (context) this.#renderer = new PacedRenderer(byId("model"), context, this.#scene, this.#camera);
    this.#controls.addEventListener("change", () => this.#renderer?.now());
    byId("reset-view").onclick = () => this.#resetView();
    byId("colour-coverage").onchange = () => {
      this.#paint();
      this.#renderer?.now();
    };
    this.#resetView();
  }

  /** Turns the camera to another mission. Nothing else that arrives moves it. */
  showPlan(plan) {
    this.#ringM = plan.ring_m;
    this.#region.show(plan.region_m);
    this.#resetView();
  }

  /** Shows a finished mesh, or the live one, or with neither `note`. */
  show({ result = null, live = false, note = "" }) {
    if (result !== this.#result) discard(this.#result);
    if (result) this.#scene.add(result);
    [this.#result, this.#live.visible, this.#note] = [result, live, note];
    this.#paint();
    this.#describe();
    this.#renderer?.now();
  }

  showTrack({ path = [], ahead = [], drone = null }) {
    this.#path.show(path);
    this.#ahead.show(ahead);
    this.#drone.visible = Boolean(drone);
    if (drone) {
      this.#drone.position.set(...drone.position_m);
      this.#drone.rotation.z = drone.yaw_rad;
    }
    this.#renderer?.soon();
  }

  addChunks(chunks, bytesOf) {
    for (const chunk of chunks) {
      discard(this.#chunks.get(chunk.key));
      this.#chunks.set(chunk.key, chunkMesh(chunk, bytesOf, this.#material));
      if (triangleCount(this.#chunks.get(chunk.key))) this.#live.add(this.#chunks.get(chunk.key));
    }
    this.#describe();
    if (this.#live.visible) this.#renderer?.soon();
  }

  showCoverage(coverage, bytesOf) {
    this.#patches = readPatches(coverage, bytesOf);
    GRADES.forEach((name, grade) => {
      const areaM2 = this.#patches.reduce((sum, patch) => sum + (patch.grade === grade ? patch.areaM2 : 0), 0);
      setText(byId(`${name}-area`), format.area(areaM2));
    });
    this.#paint();
    if (this.#isColoured) this.#renderer?.soon();
  }

  clearLive() {
    this.#chunks.forEach(discard);
    this.#chunks.clear();
    this.#patches = [];
    this.#paint();
    this.#describe();
  }

  get #isColoured() {
    return !byId("coverage-legend").hidden && byId("colour-coverage").checked;
  }

  get #material() {
    return this.#isColoured ? this.#coverage.material : SHADED;
  }

  #paint() {
    byId("coverage-legend").hidden = !(this.#live.visible && this.#patches.length);
    this.#coverage.tiles.visible = this.#isColoured;
    if (this.#isColoured) this.#coverage.show(this.#patches);
    const material = this.#material;
    this.#chunks.forEach((mesh) => (mesh.material = material));
  }

  #describe() {
    const shown = this.#result ?? (this.#live.visible ? this.#live : null);
    const triangles = shown ? triangleCount(shown) : 0;
    const kind = this.#result ? "final" : "live";
    Object.assign(byId("model").dataset, { kind, triangles });
    setText(byId("model-size"), triangles ? `${kind}, ${format.count(triangles)} triangles` : "");
    setText(byId("model-note"), this.#renderer ? (triangles ? "" : this.#note) : NO_WEBGL);
  }

  #resetView() {
    const ring = new THREE.Box3().setFromPoints(this.#ringM.map(([x, y]) => new THREE.Vector3(x, 0.6, -y)));
    const { center, radius } = ring.getBoundingSphere(new THREE.Sphere());
    this.#controls.target.copy(center);
    this.#camera.position.copy(center).addScaledVector(VIEW_FROM, 1.7 * radius);
    this.#grid.position.set(Math.round(center.x), 0, Math.round(center.z));
    this.#controls.maxDistance = 8 * radius;
    this.#controls.update();
  }
}
