// The Plan screen: the form, the checklist, and Start with its confirmation.
import { api } from "./api.js";
import { byId, element, setText } from "./dom.js";
import * as format from "./format.js";
import { SiteEditor } from "./site_editor.js";

const MAX_LATITUDE_DEG = 85; // Where web maps end.

export class PlanPanel {
  #form = byId("plan");
  #fields = this.#form.elements;
  #mapView;
  #editor;
  #visible = false;
  #plan = null;
  #problem = null;
  #checks = 0;
  #obstacle = null;
  #step = "editing"; // Then "confirming", then "starting".

  constructor(station, mapView, onStarted) {
    this.#mapView = mapView;
    this.#editor = new SiteEditor(mapView.map, () => this.#siteChanged());
    this.#fields.standoff.value = station.standoff_m;
    const boxes = station.checklist.map((item) => element("label", {}, element("input", { type: "checkbox" }), item));
    byId("checklist").append(...boxes);

    this.#form.onsubmit = (event) => event.preventDefault();
    this.#fields.drone.onchange = () => this.#droneChanged();
    this.#fields.place.onchange = () => this.#placeTyped();
    this.#fields.heading.onchange = ({ target }) =>
      target.validity.valid ? this.#editor.moveTakeoff({ heading_deg: target.valueAsNumber }) : this.#render();
    this.#fields.standoff.oninput = this.#fields.height.oninput = () => this.#check();
    this.#fields.address.oninput = byId("checklist").onchange = byId("cancel").onclick = () => this.#go("editing");
    byId("bring-takeoff").hidden = !station.tile_url;
    byId("bring-takeoff").onclick = () => this.#editor.moveTakeoffTo(mapView.map.getCenter());
    byId("circle-target").onclick = () => this.#editor.circleSimulatedTarget();
    for (const button of this.#form.querySelectorAll("[data-shape]")) {
      button.onclick = () =>
        this.#editor.draw(this.#editor.drawing === button.dataset.shape ? null : button.dataset.shape);
    }
    byId("start").onclick = () => {
      this.#go("confirming");
      byId("cancel").focus(); // Cancel also takes Start's place, so neither a double click nor a held key takes off.
    };
    byId("take-off").onclick = () => this.#start(onStarted);
    this.#droneChanged();
    this.#siteChanged();
  }

  set visible(visible) {
    if (visible === this.#visible) return;
    this.#editor.visible = this.#visible = visible;
    this.#go("editing");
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
    const { standoff, height } = this.#fields;
    const height_m = height.value ? height.valueAsNumber : null;
    return { region: this.#editor.geojson, standoff_m: standoff.valueAsNumber, height_m };
  }

  get #boxes() {
    return [...byId("checklist").querySelectorAll("input")];
  }

  #droneChanged() {
    const simulated = format.isSimulated(this.#drone);
    byId("address-field").hidden = simulated;
    byId("circle-target").hidden = !simulated;
    this.#editor.simulatedTarget = simulated ? this.#drone.slice("sim:".length) : null;
    this.#boxes.forEach((box) => (box.checked = false));
    this.#go("editing");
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
      this.#go("editing");
    }
  }

  #siteChanged() {
    const { lat, lng } = this.#editor.frame.origin.wrap();
    this.#fields.place.value = `${lat.toFixed(6)}, ${lng.toFixed(6)}`;
    this.#fields.place.setCustomValidity("");
    this.#fields.heading.value = this.#editor.frame.headingDeg;
    this.#check();
  }

  async #check() {
    const [check, request] = [++this.#checks, this.#request];
    this.#showPlan(null, null);
    if (!request.region || Number.isNaN(request.standoff_m)) return;
    const answer = await api.tryPlan(request).then(
      (plan) => [plan, null],
      (error) => [null, error.message],
    );
    if (check === this.#checks) this.#showPlan(...answer);
  }

  #showPlan(plan, problem) {
    [this.#plan, this.#problem] = [plan, problem];
    if (this.#visible) this.#mapView.showDraft(this.#editor.frame, plan);
    setText(byId("region-size"), format.extent(plan?.size_m));
    setText(byId("lap-length"), plan ? `about ${Math.round(plan.lap_m)} m long` : format.DASH);
    setText(byId("ceiling"), plan ? `${format.metres(plan.ceiling_m)} above take-off` : format.DASH);
    this.#go("editing");
  }

  async #start(onStarted) {
    this.#go("starting");
    const name = this.#fields.title.value.trim() || undefined;
    try {
      const mission = await api.start({ ...this.#request, drone: this.#drone, name, checklist_confirmed: true });
      this.#boxes.forEach((box) => (box.checked = false));
      this.#go("editing");
      onStarted(mission);
    } catch (error) {
      this.#go("editing", error.message);
    }
  }

  #go(step, refusal = null) {
    this.#step = step;
    this.#render(refusal);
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
    if (this.#drone === "tello://") return "Give the Tello's address.";
    const unticked = this.#boxes.filter((box) => !box.checked).length;
    return unticked ? `Go through the checklist: ${unticked} to go.` : null;
  }

  #render(refusal = null) {
    const fault = this.#fault();
    const reason = this.#obstacle ?? fault ?? this.#missing();
    const confirming = this.#step !== "editing" && !reason;
    const warning = format.isSimulated(this.#drone)
      ? "The simulated drone will take off."
      : "The real drone will take off at once. Stand clear.";
    setText(byId("start-reason"), reason ?? refusal ?? (confirming ? warning : "Ready to fly."));
    byId("start-reason").className = refusal || (fault && !this.#obstacle) ? "warning" : "";
    Object.assign(byId("start"), { disabled: Boolean(reason), hidden: confirming });
    byId("confirm").hidden = !confirming;
    byId("take-off").disabled = byId("cancel").disabled = this.#step === "starting";
    for (const button of this.#form.querySelectorAll("[data-shape]")) {
      button.setAttribute("aria-pressed", button.dataset.shape === this.#editor.drawing);
    }
  }
}
