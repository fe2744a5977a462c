// The Plan screen: the form, what to expect of it, and Start.
import { api } from "../api.js";
import { byId } from "../dom.js";
import * as format from "../format.js";
import { Launch } from "./launch.js";
import { showPlanFacts } from "./plan_facts.js";
import { SiteEditor } from "./site_editor.js";

const MAX_LATITUDE_DEG = 85; // Where web maps end.

export class PlanPanel {
  #form = byId("plan");
  #fields = this.#form.elements;
  #station;
  #mapView;
  #editor;
  #launch;
  #visible = false;
  #plan = null;
  #problem = null;
  #checks = 0;
  #obstacle = null;
  #fitWanted = false; // Once the plan has come, for a region that the operator did not draw.
  #given = this.#fields.standoff_m; // Or the detail: whichever was typed last. The other follows from it.

  constructor(station, mapView, onStarted) {
    this.#station = station;
    this.#mapView = mapView;
    this.#editor = new SiteEditor(mapView.map, station.takeoff_circle_m, () => this.#siteChanged());
    this.#launch = new Launch(byId("launch"), station.checklist, () => this.#start().then(onStarted));

    const { drone, address, place, heading, standoff_m, detail_mm, height } = this.#fields;
    this.#form.onsubmit = (event) => event.preventDefault();
    drone.onchange = () => this.#droneChanged();
    address.oninput = () => this.#render();
    place.onchange = () => this.#placeTyped();
    heading.onchange = () =>
      heading.validity.valid ? this.#editor.moveTakeoff({ heading_deg: heading.valueAsNumber }) : this.#render();
    standoff_m.oninput = detail_mm.oninput = ({ target }) => this.#give(target);
    height.oninput = () => this.#check();
    byId("bring-takeoff").hidden = !station.tile_url;
    byId("bring-takeoff").onclick = () => this.#editor.moveTakeoffTo(mapView.map.getCenter());
    byId("circle-target").onclick = () => {
      this.#fitWanted = true;
      this.#editor.circleSimulatedTarget();
    };
    for (const button of this.#form.querySelectorAll("[data-shape]")) {
      button.onclick = () =>
        this.#editor.draw(this.#editor.drawing === button.dataset.shape ? null : button.dataset.shape);
    }
    standoff_m.value = station.standoff_m;
    this.#give(standoff_m);
    this.#droneChanged();
    this.#siteChanged();
  }

  set visible(visible) {
    if (visible === this.#visible) return;
    this.#editor.visible = this.#visible = visible;
    this.#render();
    if (!visible) return;
    this.#mapView.showDraft(this.#editor.frame, this.#plan);
    this.#mapView.fit();
  }

  /** Why nothing can start now, whatever the plan; or null. */
  set obstacle(obstacle) {
    if (obstacle === this.#obstacle) return;
    this.#obstacle = obstacle;
    this.#check();
  }

  get #drone() {
    const { drone, address } = this.#fields;
    return drone.value === "tello" ? `tello://${address.value.trim().replace(/^tello:\/\//, "")}` : drone.value;
  }

  get #request() {
    const { height } = this.#fields;
    const height_m = height.value ? height.valueAsNumber : null;
    return { region: this.#editor.geojson, [this.#given.name]: this.#given.valueAsNumber, height_m };
  }

  #give(field) {
    const { standoff_m, detail_mm } = this.#fields;
    const other = field === standoff_m ? detail_mm : standoff_m;
    const follows = (field.valueAsNumber * this.#station[other.name]) / this.#station[field.name];
    other.value = Number.isFinite(follows) ? follows.toFixed(1) : "";
    [this.#given, field.required, other.required] = [field, true, false];
    this.#fenceChanged();
  }

  #droneChanged() {
    const scene = this.#station.scenes.find(({ name }) => this.#drone === `sim:${name}`);
    byId("address-field").hidden = Boolean(scene);
    byId("circle-target").hidden = !scene;
    this.#fitWanted = Boolean(scene) && this.#editor.isDefaultRegion;
    this.#editor.simulatedTarget = scene;
    this.#launch.untick();
    this.#render();
  }

  #placeTyped() {
    const { place } = this.#fields;
    const [lat, lng, ...more] = place.value
      .trim()
      .split(/[\s,;]+/)
      .map(Number);
    if (Math.abs(lat) <= MAX_LATITUDE_DEG && Math.abs(lng) <= 180 && !more.length) {
      this.#editor.moveTakeoffTo({ lat, lng });
      this.#mapView.fit();
    } else {
      place.setCustomValidity("Write the take-off point in degrees, latitude first, like 51.1789, -1.8262.");
      this.#render();
    }
  }

  #siteChanged() {
    const { lat, lng } = this.#editor.frame.origin.wrap();
    this.#fields.place.value = `${lat.toFixed(6)}, ${lng.toFixed(6)}`;
    this.#fields.place.setCustomValidity("");
    this.#fields.heading.value = this.#editor.frame.headingDeg;
    this.#fenceChanged();
  }

  #fenceChanged() {
    this.#launch.untick(); // The checklist speaks of what is inside the fence.
    this.#check();
  }

  async #check() {
    const [check, request] = [++this.#checks, this.#request];
    [this.#plan, this.#problem] = [null, null];
    this.#render(); // Start waits for the answer. The old figures stay until then, so that the card does not jump.
    const complete = request.region && !Number.isNaN(this.#given.valueAsNumber);
    const answer = complete ? await api.tryPlan(request).catch((error) => error) : null;
    if (check !== this.#checks) return;
    [this.#plan, this.#problem] = answer instanceof Error ? [null, answer.message] : [answer, null];
    if (this.#visible) this.#mapView.showDraft(this.#editor.frame, this.#plan);
    if (this.#visible && this.#fitWanted) this.#mapView.fit();
    this.#fitWanted = false;
    showPlanFacts(this.#plan);
    this.#render();
  }

  #start() {
    const name = this.#fields.title.value.trim() || undefined;
    return api.start({ ...this.#request, drone: this.#drone, name, checklist_confirmed: true });
  }

  #fault() {
    const field = this.#form.querySelector("input:invalid");
    if (!field) return this.#problem;
    return field.validity.customError
      ? field.validationMessage
      : `${field.labels[0].innerText.trim()}: ${field.validationMessage}`;
  }

  #missing() {
    if (this.#editor.drawing) return `Draw the ${this.#editor.drawing.toLowerCase()} on the map, round the target.`;
    if (!this.#editor.geojson) return "Choose a shape, and draw the region round the target.";
    if (!this.#plan) return "Checking the plan…";
    return this.#drone === "tello://" ? "Give the Tello's address." : null;
  }

  #render() {
    const fault = this.#fault();
    this.#launch.show({
      reason: this.#obstacle ?? fault ?? this.#missing(),
      isFault: Boolean(fault) && !this.#obstacle,
      simulated: format.isSimulated(this.#drone),
    });
    for (const button of this.#form.querySelectorAll("[data-shape]")) {
      button.setAttribute("aria-pressed", button.dataset.shape === this.#editor.drawing);
    }
  }
}
