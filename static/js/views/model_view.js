// A 3D view with a ground grid, a plan and a drone's track. A screen adds its own things to `mission`.
import * as THREE from "three";
import { element, setText, themeColour } from "../dom.js";
import * as format from "../format.js";
import { Polyline, ViewMarks, droneModel, groundGrid } from "./model_parts.js";
import { Orbit, gltfFromMission, missionFromGltf } from "./orbit.js";
import { PacedRenderer, hiddenContext, isSoftware } from "./paced_renderer.js";

const NO_WEBGL = "This browser has no WebGL 2, so it cannot show the model. The mesh is made all the same.";
const KEYS = "3D model. Arrows turn it, Shift and arrows move it, plus and minus zoom.";
const BEHIND_TAKEOFF = new THREE.Vector3(-1, -0.6, 0.62);
const SQUARES_IN_RADIUS = 9;
const DRONE_RADIUS = 5; // The drone has its own size beside a thing of this radius in metres.

/**
 * Events: "draw" before a frame, whose `detail` is the share of the full detail that it can afford, and "drawn"
 * after it. Only `frame`, `showPlan` and the operator move the camera.
 */
export class ModelView extends EventTarget {
  /** In the mission frame, with z up. */
  mission = new THREE.Group().rotateX(-Math.PI / 2);
  canvas = element("canvas", { className: "fill model-canvas", tabIndex: 0, role: "application", ariaLabel: KEYS });
  orbit = new Orbit(this.canvas);
  camera = this.orbit.camera;
  /** The row of buttons at the top right. A screen may add its own. */
  tools = element("div", { className: "view-tools" });
  /** Whether frames are drawn with no GPU, and so are dear. */
  isSoftware = false;
  #renderer = null;
  #drawingCamera;
  #shownCamera = this.camera; // A slow frame lags behind the camera.
  #note = element("p", { className: "note" });
  #caption = element("span");
  #squares = element("p", { className: "model-squares" });
  #region = new Polyline("plan", 0.8);
  #path = new Polyline("accent");
  #ahead = new Polyline("text");
  #views = new ViewMarks();
  #drone = droneModel();
  #grid = groundGrid();

  constructor(section) {
    super();
    const sides = ["top", "front", "side", null].map((side) => {
      const properties = { type: "button", className: "model-side", onclick: () => this.orbit.look(side) };
      return element("button", properties, side ? format.sentence(side) : "Reset view");
    });
    this.tools.append(...sides);
    section.classList.add("model-view");
    section.append(this.canvas, this.#note, element("h2", {}, "Model ", this.#caption), this.tools, this.#squares);

    const sun = new THREE.DirectionalLight("white", 1.3);
    sun.position.set(-2, 4, 1);
    const scene = new THREE.Scene().add(this.mission, this.#grid, sun, new THREE.AmbientLight("white", 2.3));
    scene.background = new THREE.Color(themeColour("view"));
    this.mission.add(this.#region, this.#path, this.#ahead, this.#views, this.#drone);
    this.mission.updateMatrixWorld();
    this.#drone.visible = false;

    const context = hiddenContext();
    this.isSoftware = Boolean(context) && isSoftware(context);
    const beforeDraw = (share) => {
      this.orbit.prepare();
      this.#drawingCamera = this.camera.clone();
      this.dispatchEvent(new CustomEvent("draw", { detail: share }));
    };
    const afterDraw = () => {
      this.#shownCamera = this.#drawingCamera;
      this.dispatchEvent(new Event("drawn"));
    };
    if (context) this.#renderer = new PacedRenderer(this.canvas, context, scene, this.camera, beforeDraw, afterDraw);
    this.orbit.controls.addEventListener("change", () => this.#renderer?.moving());
    this.note = "";
    this.frame(new THREE.Box3(new THREE.Vector3(0, -6, 0), new THREE.Vector3(12, 6, 1)));
    new ResizeObserver(() => {
      if (this.canvas.clientHeight) this.orbit.resize(this.canvas.clientWidth / this.canvas.clientHeight);
      this.redraw();
    }).observe(this.canvas);
  }

  /** A line in the middle of the view, for when there is no model. */
  set note(text) {
    setText(this.#note, this.#renderer ? text : NO_WEBGL);
  }

  /** A few quiet words beside the title. */
  set caption(text) {
    setText(this.#caption, text);
  }

  /** How large a ViewMarks should be, to suit what is framed. */
  get markSize() {
    return this.#views.size;
  }

  /** For `news` that keeps arriving, "track" or "mesh", the frame waits its turn. */
  redraw({ news } = {}) {
    if (news) this.#renderer?.soon(news);
    else this.#renderer?.now();
  }

  /** Turns the camera to a box, and makes that what Reset view shows. `unit` is "m", or null with no scale. */
  frame(box, { unit = "m", from = BEHIND_TAKEOFF, ground = 0, turnRad = 0 } = {}) {
    this.layGrid(box, { unit, ground });
    this.orbit.frame(box, from, turnRad);
  }

  /** Fits the grid's squares, and the marks of the drone and its views, to the size of a box. */
  layGrid(box, { unit, ground }) {
    const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
    const decade = 10 ** Math.floor(Math.log10(radius / SQUARES_IN_RADIUS));
    const step = decade * [1, 2, 5, 10].find((times) => times * decade >= radius / SQUARES_IN_RADIUS);
    this.#grid.scale.setScalar(step);
    this.#grid.position.copy(gltfFromMission(center.divideScalar(step).round().multiplyScalar(step).setZ(ground)));
    this.#views.size = unit && radius > 1.5 && radius < 3 * DRONE_RADIUS ? 1 : radius / DRONE_RADIUS;
    this.#drone.scale.setScalar(this.#views.size);
    setText(this.#squares, unit ? `Squares are ${Number(step.toPrecision(1))} ${unit}` : "No scale");
    this.redraw();
  }

  /** Turns the camera to another mission's layout. Null takes the region away. */
  showPlan(layout) {
    this.#region.show(layout?.region_m ?? []);
    if (!layout) return this.redraw();
    const flown = (layout.ring_m ?? [[0, 0], layout.goal_m]).map(([x, y]) => new THREE.Vector3(x, y, 0));
    this.frame(new THREE.Box3().setFromPoints([...flown, flown[0].clone().setZ(1.5)]));
  }

  /** `drone` and each of `views` is `{position_m, yaw_rad}`. */
  showTrack({ path = [], ahead = [], drone = null, views = [] }) {
    this.#path.show(path);
    this.#ahead.show(ahead);
    this.#views.show(views);
    this.#drone.visible = Boolean(drone);
    if (drone) {
      this.#drone.position.set(...drone.position_m);
      this.#drone.rotation.z = drone.yaw_rad;
    }
    this.redraw({ news: "track" });
  }

  /** The ray, in the mission frame, through a place on the canvas in CSS pixels. */
  rayAt(x, y) {
    const { clientWidth, clientHeight } = this.canvas;
    const caster = new THREE.Raycaster();
    this.orbit.prepare();
    caster.setFromCamera(new THREE.Vector2((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight), this.camera);
    return new THREE.Ray(missionFromGltf(caster.ray.origin), missionFromGltf(caster.ray.direction));
  }

  /** Where a point of the mission frame shows on the canvas, as [x, y], or null if it is behind the camera. */
  pixelOf(point) {
    const { x, y, z } = gltfFromMission(point).project(this.#shownCamera);
    const { clientWidth, clientHeight } = this.canvas;
    return Math.abs(z) > 1 ? null : [((1 + x) * clientWidth) / 2, ((1 - y) * clientHeight) / 2];
  }
}
