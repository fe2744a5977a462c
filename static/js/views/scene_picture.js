// A simulated scene from above. It stands relative to the drone, so it moves and turns with the take-off arrow.
import { api } from "../api.js";
import { app } from "../app.js";
import { sceneFlownBy } from "../drones.js";

const SVG = "http://www.w3.org/2000/svg";
const pictures = new Map(); // By scene: a promise of its picture's address, or of null if it cannot be had now.

function pictureOf(scene) {
  const fetchPicture = async () => {
    const blob = await api.blob(`scenes/${scene}/top-view`).catch(() => null);
    if (blob?.size) return URL.createObjectURL(blob);
    pictures.delete(scene);
    return null;
  };
  if (!pictures.has(scene)) pictures.set(scene, fetchPicture());
  return pictures.get(scene);
}

export class ScenePicture {
  /** A few words while there is no picture of the scene, or null. */
  note = null;
  #map;
  #onNote;
  #frame = null;
  #scene = null;
  #image = document.createElementNS(SVG, "image");
  #overlay;

  constructor(map, onNote) {
    [this.#map, this.#onNote] = [map, onNote];
    const svg = document.createElementNS(SVG, "svg");
    svg.setAttribute("viewBox", "-1 -1 2 2");
    svg.setAttribute("preserveAspectRatio", "none");
    svg.ariaHidden = "true";
    svg.append(this.#image);
    for (const [name, value] of Object.entries({ x: -1, y: -1, width: 2, height: 2 })) {
      this.#image.setAttribute(name, value);
    }
    map.createPane("scene");
    this.#overlay = L.svgOverlay(svg, L.latLngBounds([0, 0], [0, 0]), { pane: "scene", className: "scene-picture" });
    app.on("missions", () => this.note && this.#load()); // A flight that kept it from being drawn may be over.
  }

  show(frame, drone) {
    const scene = sceneFlownBy(drone) ?? null;
    this.#frame = frame;
    if (scene !== this.#scene) {
      this.#scene = scene;
      this.#overlay.remove();
      this.#load();
    } else if (this.#map.hasLayer(this.#overlay)) this.#place();
  }

  async #load() {
    const scene = this.#scene;
    this.#say(scene && "Drawing the simulated scene…");
    const address = scene && (await pictureOf(scene.name));
    if (!scene || scene !== this.#scene) return;
    if (!address) return this.#say("No picture of the simulated scene for now.");
    this.#say(null);
    this.#image.setAttribute("href", address);
    this.#place();
    this.#overlay.addTo(this.#map).getElement().classList.toggle("whole", scene.kind === "survey");
  }

  #place() {
    const [frame, reachM] = [this.#frame, this.#scene.top_view_reach_m];
    this.#image.setAttribute("transform", `rotate(${frame.headingDeg})`);
    this.#overlay.setBounds(L.latLngBounds(frame.offset(-reachM, -reachM), frame.offset(reachM, reachM)));
  }

  #say(note) {
    this.note = note;
    this.#onNote();
  }
}
