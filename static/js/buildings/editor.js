// The buildings on the map and in a list: chosen, moved, reshaped, added and deleted, with undo.
import { app } from "../app.js";
import { byId, setText } from "../dom.js";
import { Handles } from "../editing/handles.js";
import { History } from "../editing/history.js";
import { shapeHandles } from "../editing/shape_handles.js";
import { Sketch } from "../editing/sketch.js";
import * as format from "../format.js";
import { outlineM } from "../plan/shapes.js";
import { confidenceOf } from "../views/buildings_layer.js";
import { frameAt } from "../views/mission_frame.js";

const EDITED_AT_PX = 140; // A building that is chosen for editing is brought to at least this size.

const shapeOf = ({ outline }) => ({ rings: [outline] });
const frameOf = ({ outline: [[lng, lat]] }) => frameAt({ lat, lng });
const drawnAs = ([outline]) => ({ outline, confidence: 1, drawn: true });
const boundsOf = ({ outline }) => L.latLngBounds(outline.map(([lng, lat]) => [lat, lng]));

function areaM2(building) {
  const corners = outlineM(frameOf(building), shapeOf(building));
  const twice = corners.reduce((sum, [x, y], at) => sum + x * corners.at(at - 1)[1] - y * corners.at(at - 1)[0], 0);
  return Math.abs(twice) / 2;
}

export class BuildingsEditor {
  #history = new History({ buildings: [], selected: null }, () => this.#show());
  #list = byId("buildings-list");
  #listed = [];
  #view;
  #handles;
  #sketch;
  #onChange;
  #hasScale = true;

  /** `onChange` is called when the buildings or the choice among them may have changed. */
  constructor(view, onChange) {
    const [history, root] = [this.#history, byId("review-screen")];
    [this.#view, this.#onChange, this.#handles] = [view, onChange, new Handles(view.map, history)];
    this.#sketch = new Sketch(view.map, root, "buildings", {
      onShape: (_, rings) =>
        history.edit({ buildings: [...this.buildings, drawnAs(rings)], selected: this.buildings.length }),
      onPoint: () => this.chosen && history.select(null),
    });
    view.buildings.onPress = (index) => history.select(index);
    view.map.doubleClickZoom.disable();
    view.map.on("moveend", () => this.#showHandles());
    this.#list.onchange = () => {
      history.select(this.#list.selectedIndex);
      view.map.panInside(boundsOf(this.chosen).getCenter(), {
        padding: [EDITED_AT_PX / 2, EDITED_AT_PX / 2],
        animate: false,
      });
    };
    byId("buildings-undo").onclick = () => history.undo();
    byId("buildings-redo").onclick = () => history.redo();
    byId("buildings-reshape").onclick = () => this.#reshape();
    byId("buildings-delete").onclick = () => this.#delete();
    addEventListener(
      "keydown",
      (event) => app.screen === "review" && root.matches(".shows-buildings") && this.#key(event),
    );
  }

  get buildings() {
    return this.#history.state.buildings;
  }

  get chosen() {
    return this.buildings[this.#history.state.selected] ?? null;
  }

  start(buildings, { hasScale }) {
    this.#sketch.stop();
    [this.#hasScale, this.#listed] = [hasScale, []];
    this.#history.reset({ buildings, selected: null });
    this.#show();
  }

  stop() {
    this.#sketch.stop();
  }

  #key(event) {
    const isInList = event.target === this.#list;
    if (["Delete", "Backspace"].includes(event.key) && (isInList || event.target === this.#view.map.getContainer()))
      this.#delete();
    else if (event.key === "Enter" && isInList) this.#reshape();
    else if (event.key === "Escape" && event.target.matches(".handle")) this.#list.focus();
    else return this.#history.takeKey(event);
    event.preventDefault();
  }

  #without(index, selected = null) {
    return { buildings: this.buildings.toSpliced(index, 1), selected };
  }

  /** From the list, the next one is chosen, so that the keyboard keeps its place. */
  #delete() {
    const [{ selected }, left] = [this.#history.state, this.buildings.length - 1];
    const goesOn = left && document.activeElement === this.#list;
    if (this.chosen) this.#history.edit(this.#without(selected, goesOn ? Math.min(selected, left - 1) : null));
  }

  #reshape() {
    if (!this.chosen) return;
    const [map, bounds] = [this.#view.map, boundsOf(this.chosen)];
    const sizePx = map.project(bounds.getSouthWest()).distanceTo(map.project(bounds.getNorthEast()));
    map.setView(bounds.getCenter(), map.getZoom() + Math.max(0, Math.log2((2 * EDITED_AT_PX) / sizePx)), {
      animate: false,
    });
    this.#handles.focus("move");
  }

  #show() {
    const [{ selected }, chosen] = [this.#history.state, this.chosen];
    this.#view.buildings.show(this.buildings, chosen);
    this.#showList();
    this.#list.selectedIndex = chosen ? selected : -1;
    this.#showHandles();
    byId("buildings-undo").disabled = !this.#history.canUndo;
    byId("buildings-redo").disabled = !this.#history.canRedo;
    byId("buildings-reshape").disabled = byId("buildings-delete").disabled = !chosen;
    this.#onChange();
  }

  #showList() {
    const { options } = this.#list;
    options.length = Math.min(options.length, this.buildings.length);
    this.buildings.forEach((building, index) => {
      if (building === this.#listed[index]) return;
      const facts = [`Building ${index + 1}`, confidenceOf(building), this.#hasScale && format.area(areaM2(building))];
      setText(options[index] ?? this.#list.appendChild(new Option()), facts.filter(Boolean).join(" · "));
    });
    this.#listed = this.buildings;
    this.#list.hidden = !this.buildings.length;
  }

  #showHandles() {
    const [{ selected }, chosen, buildings] = [this.#history.state, this.chosen, this.buildings];
    const actions = {
      title: `building ${selected + 1}`,
      become: ({ rings }) => ({ buildings: buildings.with(selected, drawnAs(rings)), selected }),
      removed: () => this.#without(selected),
    };
    this.#handles.show(chosen ? shapeHandles(this.#view.map, frameOf(chosen), shapeOf(chosen), actions) : {});
  }
}
