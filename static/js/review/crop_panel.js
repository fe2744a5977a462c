// The Crop tab: an upright box, moved by sliders or by its handles in the view, and previewed by clipping.
import * as THREE from "three";
import { byId, setText } from "../dom.js";
import { roughly } from "./quantities.js";
import { svg } from "./sketch.js";

const MARGIN_SHARE = 0.01; // Of the model's diagonal.
const THINNEST = 0.02; // Of the model's extent.
const END_ON_COSINE = 0.97; // A side that faces the viewer so squarely cannot be dragged.
const UP = new THREE.Vector3(0, 0, 1);

export class CropPanel {
  #view;
  #model;
  #sketch;
  #facts = null;
  #isOpen = false;
  #turn = byId("review-turn");
  /** Low and high of x, then of y, then of z. Each is a share of `#limits`, so the box hugs the model as it turns. */
  #sides = [...byId("review-sides").querySelectorAll(".two-ends input")];
  #limits;
  #handles = this.#sides.map(() => svg("circle", { r: 9 }));

  constructor({ view, model }, sketch, { edit }) {
    [this.#view, this.#model, this.#sketch] = [view, model, sketch];
    this.#turn.oninput = () => this.#measure();
    this.#sides.forEach((slider, side) => (slider.oninput = () => this.#move(side, slider.valueAsNumber)));
    this.#handles.forEach((handle, side) => {
      handle.onpointerdown = ({ pointerId }) => handle.setPointerCapture(pointerId);
      handle.addEventListener(
        "pointermove",
        (event) => handle.hasPointerCapture(event.pointerId) && this.#drag(side, event),
      );
    });
    byId("review-handles").append(...this.#handles);
    view.addEventListener("drawn", () => this.#placeHandles());
    const send = (method, body) => {
      setText(byId("review-crop-problem"), "");
      edit(method, "crop", body).catch((error) => setText(byId("review-crop-problem"), error.message));
    };
    byId("review-apply").onclick = () => {
      const { min, max } = this.#box;
      send("put", { low: min.toArray(), high: max.toArray(), yaw_deg: this.#yawDeg });
    };
    byId("review-uncrop").onclick = () => send("delete");
    byId("review-refit").onclick = () => this.show(this.#facts);
  }

  /** Starts again from the whole of the mesh that is in the view. Null if there is none. */
  show(facts) {
    this.#facts = facts;
    const wallsDeg = THREE.MathUtils.radToDeg(this.#model.turnRad);
    // A new crop replaces the old, so it must lie inside it for the preview to be true.
    Object.assign(this.#turn, { value: facts?.crop?.yaw_deg ?? wallsDeg, disabled: Boolean(facts?.crop) });
    this.#sides.forEach((slider, side) => (slider.value = side % 2));
    byId("review-uncrop").parentElement.hidden = !facts?.crop;
    setText(byId("review-crop-problem"), "");
    this.#measure();
  }

  set isOpen(isOpen) {
    this.#isOpen = isOpen;
    this.#measure();
  }

  get #isShown() {
    return this.#isOpen && this.#facts !== null;
  }

  get #yawDeg() {
    return this.#facts.crop?.yaw_deg ?? this.#turn.valueAsNumber;
  }

  /** In the turned frame. */
  get #box() {
    const corner = (end) => new THREE.Vector3(...[0, 2, 4].map((side) => this.#sides[side + end].valueAsNumber));
    const size = this.#limits.getSize(new THREE.Vector3());
    return new THREE.Box3(...[0, 1].map((end) => corner(end).multiply(size).add(this.#limits.min)));
  }

  #toMission(point) {
    return point.applyAxisAngle(UP, THREE.MathUtils.degToRad(this.#yawDeg));
  }

  /** The middle of a side, and the direction in which it moves, in the mission frame. */
  #sideLine(side) {
    const [box, axis] = [this.#box, side >> 1];
    const middle = box
      .getCenter(new THREE.Vector3())
      .setComponent(axis, (side % 2 ? box.max : box.min).getComponent(axis));
    return new THREE.Ray(this.#toMission(middle), this.#toMission(new THREE.Vector3().setComponent(axis, 1)));
  }

  #measure() {
    if (this.#isShown) {
      const [{ crop }, box] = [this.#facts, this.#model.turnedBox(THREE.MathUtils.degToRad(this.#yawDeg))];
      this.#limits = box.expandByScalar(MARGIN_SHARE * box.min.distanceTo(box.max));
      if (crop) this.#limits.intersect(new THREE.Box3(new THREE.Vector3(...crop.low), new THREE.Vector3(...crop.high)));
    }
    this.#preview();
  }

  #move(side, share) {
    const opposite = this.#sides[side ^ 1].valueAsNumber;
    this.#sides[side].value = side % 2 ? Math.max(share, opposite + THINNEST) : Math.min(share, opposite - THINNEST);
    this.#preview();
  }

  /** The side goes to the place on its line that is nearest to the pointer's ray. */
  #drag(side, { clientX, clientY }) {
    const { left, top } = this.#view.canvas.getBoundingClientRect();
    const [line, ray] = [this.#sideLine(side), this.#view.rayAt(clientX - left, clientY - top)];
    const across = line.direction.clone().projectOnPlane(ray.direction);
    const shift = ray.origin.sub(line.origin).dot(across) / across.lengthSq();
    const extent = this.#limits.getSize(new THREE.Vector3()).getComponent(side >> 1);
    this.#move(side, this.#sides[side].valueAsNumber + shift / extent);
  }

  #preview() {
    const planes = (this.#isShown ? this.#sides : []).map((_, side) => {
      const { origin, direction } = this.#sideLine(side);
      return new THREE.Plane().setFromNormalAndCoplanarPoint(side % 2 ? direction.negate() : direction, origin);
    });
    this.#model.clip(planes);
    this.#sketch.show("crop", this.#isShown ? [{ lines: this.#edges(), tone: "crop" }] : []);
    this.#placeHandles();
    this.#view.redraw();
    const isWhole = this.#sides.every((slider, side) => slider.valueAsNumber === side % 2);
    byId("review-apply").disabled = isWhole || !this.#isShown;
    if (!this.#isShown) return;
    const sizes = [...this.#box.getSize(new THREE.Vector3())];
    const outputs = byId("review-sides").querySelectorAll("output");
    sizes.forEach((size, axis) => setText(outputs[axis], roughly(size, "distance", this.#facts.unit)));
    this.#sides.forEach(({ parentElement, value }, side) =>
      parentElement.style.setProperty(side % 2 ? "--high" : "--low", `${100 * value}%`),
    );
    setText(byId("review-turn-angle"), `${this.#yawDeg}°`);
  }

  #edges() {
    const { min, max } = this.#box;
    const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
      this.#toMission(new THREE.Vector3((bits & 1 ? max : min).x, (bits & 2 ? max : min).y, (bits & 4 ? max : min).z)),
    );
    return corners.flatMap((corner, bits) =>
      [1, 2, 4].filter((bit) => bits & bit).map((bit) => [corner, corners[bits ^ bit]]),
    );
  }

  #placeHandles() {
    this.#handles.forEach((handle, side) => {
      const line = this.#isShown && this.#sideLine(side);
      const pixel = line && this.#view.pixelOf(line.origin);
      const isUsable = pixel && Math.abs(this.#view.rayAt(...pixel).direction.dot(line.direction)) < END_ON_COSINE;
      handle.style.display = isUsable ? "" : "none";
      if (isUsable) [handle.cx.baseVal.value, handle.cy.baseVal.value] = pixel;
    });
  }
}
