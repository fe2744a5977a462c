// A measurement as it is drawn over the model: its points, the lines between them, and a label.
import * as THREE from "three";

export class Mark {
  #stage;
  #group = new THREE.Group();
  #label = Object.assign(document.createElement("span"), { className: "label", hidden: true });
  #centre = null;
  #line;
  #dots;

  constructor(stage, colour) {
    const onTop = { color: colour, depthTest: false, transparent: true };
    this.#stage = stage;
    this.#line = new THREE.Line(undefined, new THREE.LineBasicMaterial(onTop));
    this.#dots = new THREE.Points(undefined, new THREE.PointsMaterial({ ...onTop, size: 8, sizeAttenuation: false }));
    this.#label.style.color = colour;
    document.getElementById("labels").append(this.#label);
    stage.scene.add(this.#group.add(this.#line, this.#dots));
    stage.addEventListener("drawn", () => this.#placeLabel());
  }

  /** `corners` is the line's way, if it is not simply through the points. */
  show(points, text, corners = points) {
    for (const [part, places] of [[this.#dots, points], [this.#line, corners]]) {
      part.geometry.dispose();
      part.geometry = new THREE.BufferGeometry().setFromPoints(places);
    }
    this.#label.textContent = text;
    this.#centre = text ? new THREE.Box3().setFromPoints(points).getCenter(new THREE.Vector3()) : null;
    this.#stage.redraw();
  }

  set visible(visible) {
    this.#group.visible = visible;
    this.#stage.redraw();
  }

  #placeLabel() {
    const place = this.#group.visible && this.#centre?.clone().project(this.#stage.camera);
    this.#label.hidden = !place || Math.abs(place.z) > 1;
    if (place) Object.assign(this.#label.style, { left: `${50 + 50 * place.x}%`, top: `${50 - 50 * place.y}%` });
  }
}
