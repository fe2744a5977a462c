// What the operator places on the map: the take-off point, its heading, and the region.
import { element, themeColour } from "../dom.js";
import { arrowMarker } from "./map_view.js";
import { MissionFrame } from "./mission_frame.js";

const TAKEOFF_KEY = "meshpilot.takeoff.v1";
const HANDLE_M = [2, 0];
const ANOTHER_SITE_M = 100;
const DRAG_PX = 8;

export class SiteEditor {
  #map;
  #onChange;
  #region = null;
  isDefaultRegion = false; // The simulated scene's own, as the operator has not changed it.
  #scene = null;
  #layers = L.layerGroup();
  #arrow = arrowMarker("", { draggable: true, title: "Take-off point" });
  #handle = L.marker([0, 0], {
    draggable: true,
    title: "Heading",
    icon: L.divIcon({ className: "heading-handle", iconSize: [14, 14] }),
  });
  #heading = L.polyline([], { className: "heading", interactive: false });
  #clear = L.circle([0, 0], { radius: 1, className: "clear", interactive: false });
  #hint = L.circle([0, 0], { radius: 1, className: "hint", interactive: false });
  #hintText = element("span");

  constructor(map, takeoffCircleM, onChange) {
    this.#map = map;
    this.#onChange = onChange;
    this.#clear.setRadius(takeoffCircleM);
    [this.#clear, this.#arrow, this.#handle, this.#heading].forEach((layer) => this.#layers.addLayer(layer));
    this.#arrow.bindTooltip("Take-off", { permanent: true, direction: "bottom", offset: [0, 10] });
    this.#hint.bindTooltip(this.#hintText, { permanent: true, direction: "center" });
    this.#place(JSON.parse(localStorage.getItem(TAKEOFF_KEY)) ?? { latitude_deg: 0, longitude_deg: 0, heading_deg: 0 });

    this.#arrow.on("dragend", () => this.moveTakeoffTo(this.#arrow.getLatLng()));
    this.#handle.on("drag", ({ latlng }) => {
      this.#arrow.point(this.frame.origin, this.frame.bearingDeg(latlng));
      this.#heading.setLatLngs([this.frame.origin, latlng]);
    });
    this.#handle.on("dragend", () => {
      this.moveTakeoff({ heading_deg: Math.round(this.frame.bearingDeg(this.#handle.getLatLng())) });
    });
    this.#prepareDrawing();
  }

  /** The shape being drawn, or null. */
  get drawing() {
    return this.#map.pm.Draw.getActiveShape() ?? null;
  }

  get geojson() {
    if (!this.#region) return null;
    const polygon = this.#region instanceof L.Circle ? this.#circleAsPolygon(this.#region) : this.#region;
    const takeoff = { ...this.#arrow.toGeoJSON(9), properties: { heading: this.frame.headingDeg } };
    return { type: "FeatureCollection", features: [polygon.toGeoJSON(9), takeoff] };
  }

  set visible(visible) {
    if (visible) {
      this.#layers.addTo(this.#map);
      this.#region?.pm.enable({ snappable: false, preventMarkerRemoval: true });
    } else {
      this.draw(null);
      this.#layers.remove();
    }
  }

  /** Marks a simulated scene's target, or with none hides the mark. A region that the operator drew is kept. */
  set simulatedTarget(scene) {
    this.#scene = scene;
    this.#hintText.textContent = `Simulated ${scene?.name}`;
    this.#placeHint();
    this.#layers[scene ? "addLayer" : "removeLayer"](this.#hint);
    this.#hint.getTooltip().update();
    if (!this.isDefaultRegion) return;
    if (scene) return void this.circleSimulatedTarget();
    this.#dropRegion(); // It says nothing of a real site.
    this.#onChange();
  }

  moveTakeoffTo({ lat, lng }) {
    this.moveTakeoff({ latitude_deg: lat, longitude_deg: lng });
  }

  moveTakeoff(change) {
    const before = this.frame.origin;
    this.#place({ ...this.takeoff, ...change });
    localStorage.setItem(TAKEOFF_KEY, JSON.stringify(this.takeoff));
    if (before.distanceTo(this.frame.origin) > ANOTHER_SITE_M) this.#dropRegion();
    this.#onChange();
  }

  draw(shape) {
    this.#map.pm.disableDraw();
    if (!shape) return;
    const line = { color: themeColour("plan"), weight: 2 };
    const hintlineStyle = { ...line, dashArray: [5, 5] };
    this.#map.pm.enableDraw(shape, { snappable: false, pathOptions: line, templineStyle: line, hintlineStyle });
  }

  circleSimulatedTarget() {
    this.draw(null);
    const { ahead_m, region_radius_m: radius } = this.#scene;
    this.#adopt(L.circle(this.frame.place([ahead_m, 0]), { radius, color: themeColour("plan"), weight: 2 }));
    this.isDefaultRegion = true;
  }

  #place(takeoff) {
    this.takeoff = takeoff;
    this.frame = new MissionFrame(takeoff);
    this.#arrow.point(this.frame.origin, this.frame.headingDeg);
    this.#clear.setLatLng(this.frame.origin);
    this.#handle.setLatLng(this.frame.place(HANDLE_M));
    this.#heading.setLatLngs([this.frame.origin, this.frame.place(HANDLE_M)]);
    this.#placeHint();
  }

  #placeHint() {
    if (this.#scene) this.#hint.setLatLng(this.frame.place([this.#scene.ahead_m, 0])).setRadius(this.#scene.radius_m);
  }

  #dropRegion() {
    if (this.#region) this.#layers.removeLayer(this.#region);
    [this.#region, this.isDefaultRegion] = [null, false];
  }

  #adopt(region) {
    this.#dropRegion();
    this.#region = region;
    region.options.pmIgnore = false;
    L.PM.reInitLayer(region);
    region.on("pm:edit", () => {
      this.isDefaultRegion = false;
      this.#onChange();
    });
    this.#layers.addLayer(region);
    this.visible = true;
    this.#onChange();
  }

  #circleAsPolygon(circle) {
    const { lat, lng } = circle.getLatLng();
    const centre = new MissionFrame({ latitude_deg: lat, longitude_deg: lng, heading_deg: 0 });
    const angles = Array.from({ length: 48 }, (_, index) => (index * Math.PI) / 24);
    return L.polygon(
      angles.map((a) => centre.offset(circle.getRadius() * Math.cos(a), circle.getRadius() * Math.sin(a))),
    );
  }

  #prepareDrawing() {
    const map = this.#map;
    let pressed = null;
    let begun = false;
    map.on("pm:create", ({ layer }) => this.#adopt(layer));
    map.on("pm:drawstart pm:drawend", ({ type, shape }) => {
      [pressed, begun] = [null, false];
      map.dragging[type === "pm:drawstart" && shape !== "Polygon" ? "disable" : "enable"]();
      queueMicrotask(this.#onChange);
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.draw(null));

    // Geoman wants two clicks for a rectangle or a circle, and many people drag: their press counts as the first.
    map.on("mousedown", (event) => (pressed = event));
    map.on("mouseup", () => (pressed = null));
    map.on("click", () => (begun = true));
    map.on("mousemove", ({ containerPoint }) => {
      const dragged = pressed && containerPoint.distanceTo(pressed.containerPoint) > DRAG_PX;
      if (dragged && !begun && !map.dragging.enabled()) map.fire("click", { latlng: pressed.latlng });
    });
  }
}
