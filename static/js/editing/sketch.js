// Drawing a new shape, or pointing at a place: by dragging, by taps, or with the arrow keys and Enter.
import { byId, setText } from "../dom.js";
import { circle, distance } from "../plan/shapes.js";
import { frameAt } from "../views/mission_frame.js";
import { HANDLE_PX, stepPx } from "./handles.js";

const SAME_PLACE_PX = HANDLE_PX / 3;
const PROMPTS = {
  rectangle: "drag from corner to corner.",
  circle: "drag from the middle to the edge.",
  polygon: "press each corner.",
};

/** A button with `data-draw` starts it: a shape if that has a `data-title`, else a point with its `data-prompt`. */
export class Sketch {
  #map;
  #part;
  #onShape;
  #onPoint;
  #starter = null; // The button that was pressed, while its drawing lasts.
  #wasIdle = false; // When the pointer last went down. The press that ends a shape is followed by a click too.
  #form = "rectangle";
  #places = [];
  #preview = null;
  #cursor = L.marker([0, 0], {
    icon: L.divIcon({ className: "crosshair", iconSize: [32, 32] }),
    interactive: false,
    keyboard: false,
  });
  #firstCorner = L.circleMarker([0, 0], { radius: 6, className: "first-corner", interactive: false });
  #starters;

  /** Its card's ids begin with `prefix`. A press on the map while nothing is being drawn is a point with no role. */
  constructor(map, root, prefix, { onShape, onPoint }) {
    [this.#map, this.#onShape, this.#onPoint] = [map, onShape, onPoint];
    this.#part = (name) => byId(`${prefix}-${name}`);
    this.#starters = [...root.querySelectorAll("[data-draw]")];
    for (const button of this.#starters) button.onclick = () => this.#start(this.#starter === button ? null : button);
    for (const button of this.#part("forms").children) button.onclick = () => this.#start(this.#starter, button.value);
    this.#part("finish").onclick = () => this.#finish();
    this.#part("cancel").onclick = () => this.#giveUp();
    root.addEventListener("keydown", (event) => this.#starter && this.#key(event), { capture: true });
    for (const name of ["pointerdown", "pointermove", "pointerup"]) {
      map.getContainer().addEventListener(name, (event) => this.#starter && this.#pointer(event));
    }
    map.getContainer().addEventListener("pointerdown", () => (this.#wasIdle = !this.#starter), { capture: true });
    map.on("click", ({ latlng }) => {
      if (this.#starter && !this.#isDragged) this.#add(latlng);
      else if (this.#wasIdle) onPoint(null, latlng);
    });
  }

  stop() {
    this.#start(null);
  }

  get #isShape() {
    return Boolean(this.#starter?.dataset.title);
  }

  get #isDragged() {
    return this.#isShape && this.#form !== "polygon";
  }

  #start(starter, form = this.#form) {
    [this.#starter, this.#form, this.#places] = [starter, form, []];
    const [map, isShape, { look, title, prompt } = {}] = [this.#map, this.#isShape, starter?.dataset];
    this.#preview?.remove();
    this.#preview = isShape ? L.polygon([], { className: look, interactive: false }).addTo(map) : null;
    map.dragging[this.#isDragged ? "disable" : "enable"]();
    map.getContainer().classList.toggle("drawing", Boolean(starter));
    for (const button of this.#starters) button.ariaPressed = button === starter;
    for (const button of this.#part("forms").children) button.ariaPressed = button.value === form;
    this.#part("sketch").hidden = !starter;
    this.#part("forms").hidden = !isShape;
    this.#part("finish").hidden = !isShape || form !== "polygon";
    this.#point(map.getCenter());
    if (!starter) return void this.#cursor.remove();
    setText(this.#part("prompt"), prompt ?? `${title}: ${PROMPTS[form]}`);
    this.#cursor.addTo(map);
    map.getContainer().focus();
  }

  #giveUp() {
    this.#starter.focus();
    this.stop();
  }

  #pointer(event) {
    if (event.target.closest(".leaflet-control")) return;
    if (!event.isPrimary) return void (this.#isDragged && (this.#places = [])); // Two fingers zoom.
    const place = this.#map.mouseEventToLatLng(event);
    this.#point(place);
    if (!this.#isDragged || event.button !== 0) return;
    const isPressed = event.type === "pointerdown";
    if (isPressed) event.currentTarget.setPointerCapture(event.pointerId);
    if (isPressed === !this.#places.length) this.#add(place);
  }

  #key(event) {
    const [map, step, place] = [this.#map, stepPx(event), this.#cursor.getLatLng()];
    if (event.key === "Escape") this.#giveUp();
    else if (event.target !== map.getContainer()) return;
    else if (step) {
      this.#point(map.unproject(map.project(place).add(step)));
      map.panInside(this.#cursor.getLatLng(), { padding: [HANDLE_PX, HANDLE_PX], animate: false });
    } else if (["Enter", " "].includes(event.key)) this.#add(place);
    else if (event.key === "Backspace") {
      this.#places.pop();
      this.#point(place);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #point(place) {
    this.#cursor.setLatLng(place);
    this.#preview?.setLatLngs(this.#places.length ? this.#outline([...this.#places, place]) : []);
    if (this.#places.length) this.#firstCorner.setLatLng(this.#places[0]).addTo(this.#map);
    else this.#firstCorner.remove();
    this.#part("finish").disabled = this.#places.length < 3;
  }

  #add(place) {
    if (!this.#isShape) {
      const role = this.#starter.dataset.draw;
      this.stop();
      return this.#onPoint(role, place);
    }
    const isAt = (other) => other && this.#map.project(other).distanceTo(this.#map.project(place)) < SAME_PLACE_PX;
    const isAgain = isAt(this.#places[0]) || isAt(this.#places.at(-1));
    if (!isAgain) this.#places.push(place);
    this.#point(place);
    if (this.#isDragged ? this.#places.length === 2 : isAgain && this.#places.length >= 3) this.#finish();
  }

  #finish() {
    const rings = [this.#outline(this.#places).map(({ lat, lng }) => [lng, lat])];
    const role = this.#starter.dataset.draw;
    this.stop();
    this.#map.getContainer().focus();
    this.#onShape(role, rings);
  }

  #outline(places) {
    const [first, second] = places;
    if (this.#form === "polygon") return places;
    if (this.#form === "rectangle") {
      return [first, L.latLng(first.lat, second.lng), second, L.latLng(second.lat, first.lng)];
    }
    const frame = frameAt(first);
    return frame.places(circle([0, 0], distance(frame.point(second), [0, 0])));
  }
}
