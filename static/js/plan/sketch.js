// Drawing a new shape, or pointing at take-off or the goal: by dragging, by taps, or with the arrow keys and Enter.
import { byId, setText } from "../dom.js";
import { MissionFrame } from "../views/mission_frame.js";
import { draft } from "./draft.js";
import { HANDLE_PX, stepPx } from "./handles.js";
import { circle, distance, ROLES } from "./shapes.js";
import { at, drawnAnchor, frameOf, withGoal, withNewShape, withTakeoff } from "./site.js";
import { ROLE_CLASSES } from "./site_editor.js";

const SAME_PLACE_PX = HANDLE_PX / 3;
const PROMPTS = {
  rectangle: "drag from corner to corner.",
  circle: "drag from the middle to the edge.",
  polygon: "press each corner.",
  takeoff: "Press where the drone stands.",
  goal: "Press where the drone is to land.",
};

export class Sketch {
  #map;
  #onPlaced;
  #role = null; // Or "takeoff" or "goal".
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
  #starters = [...byId("plan-screen").querySelectorAll("[data-draw]")];
  #forms = [...byId("plan-forms").children];

  constructor(map, onPlaced) {
    [this.#map, this.#onPlaced] = [map, onPlaced];
    for (const button of this.#starters) {
      button.onclick = () => this.#start(this.#role === button.dataset.draw ? null : button.dataset.draw);
    }
    for (const button of this.#forms) button.onclick = () => this.#start(this.#role, button.value);
    byId("plan-finish").onclick = () => this.#finish();
    byId("plan-cancel").onclick = () => this.#giveUp();
    byId("plan-screen").addEventListener("keydown", (event) => this.#role && this.#key(event), { capture: true });
    for (const name of ["pointerdown", "pointermove", "pointerup"]) {
      map.getContainer().addEventListener(name, (event) => this.#role && this.#pointer(event));
    }
    map.getContainer().addEventListener("pointerdown", () => (this.#wasIdle = !this.#role), { capture: true });
    map.on("click", ({ latlng }) => {
      if (this.#role && !this.#isDragged) this.#add(latlng);
      else if (this.#wasIdle && draft.site.kind === "goto") this.#setGoal(latlng);
    });
  }

  stop() {
    this.#start(null);
  }

  get #isDragged() {
    return this.#role in ROLES && this.#form !== "polygon";
  }

  #start(role, form = this.#form) {
    [this.#role, this.#form, this.#places] = [role, form, []];
    const [map, isShape] = [this.#map, role in ROLES];
    this.#preview?.remove();
    this.#preview = isShape ? L.polygon([], { className: ROLE_CLASSES[role], interactive: false }).addTo(map) : null;
    map.dragging[this.#isDragged ? "disable" : "enable"]();
    map.getContainer().classList.toggle("drawing", Boolean(role));
    for (const button of this.#starters) button.ariaPressed = button.dataset.draw === role;
    for (const button of this.#forms) button.ariaPressed = button.value === form;
    byId("plan-sketch").hidden = !role;
    byId("plan-forms").hidden = !isShape;
    byId("plan-finish").hidden = !isShape || form !== "polygon";
    this.#point(map.getCenter());
    if (!role) return void this.#cursor.remove();
    setText(byId("plan-prompt"), isShape ? `${ROLES[role]}: ${PROMPTS[form]}` : PROMPTS[role]);
    this.#cursor.addTo(map);
    map.getContainer().focus();
  }

  #giveUp() {
    this.#starters.find((button) => button.dataset.draw === this.#role).focus();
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
    byId("plan-finish").disabled = this.#places.length < 3;
  }

  #setGoal(place) {
    this.stop();
    draft.edit(withGoal(draft.site, frameOf(draft.site).point(place)));
  }

  #add(place) {
    if (this.#role === "goal") return this.#setGoal(place);
    if (this.#role === "takeoff") {
      this.stop();
      draft.edit(withTakeoff(draft.site, at(place.wrap())));
      return this.#onPlaced();
    }
    const isAt = (other) => other && this.#map.project(other).distanceTo(this.#map.project(place)) < SAME_PLACE_PX;
    const isAgain = isAt(this.#places[0]) || isAt(this.#places.at(-1));
    if (!isAgain) this.#places.push(place);
    this.#point(place);
    if (this.#isDragged ? this.#places.length === 2 : isAgain && this.#places.length >= 3) this.#finish();
  }

  #finish() {
    const rings = [this.#outline(this.#places).map(({ lat, lng }) => [lng, lat])];
    const shape = { role: this.#role, name: null, rings, anchor: drawnAnchor(draft.site) };
    this.stop();
    this.#map.getContainer().focus();
    draft.edit(withNewShape(draft.site, shape));
  }

  #outline(places) {
    const [first, second] = places;
    if (this.#form === "polygon") return places;
    if (this.#form === "rectangle") {
      return [first, L.latLng(first.lat, second.lng), second, L.latLng(second.lat, first.lng)];
    }
    const frame = new MissionFrame({ ...at(first), heading_deg: 0 });
    return frame.places(circle([0, 0], distance(frame.point(second), [0, 0])));
  }
}
