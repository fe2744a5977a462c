// Marks on the map that are dragged by mouse or finger, or focused and moved with the arrow keys.
export const HANDLE_PX = matchMedia("(pointer: coarse)").matches ? 44 : 28;
const STEP_PX = 4;
const STEP_DEG = 1;
const SHIFT_STEPS = 10;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** How far an arrow key moves something on the screen, or null for another key. */
export const stepPx = ({ key, shiftKey }) =>
  key in ARROWS ? L.point(ARROWS[key]).multiplyBy(STEP_PX * (shiftKey ? SHIFT_STEPS : 1)) : null;

/**
 * A handle is {label, kind, place, moved(place)}, where `moved` gives the history's state with the handle put there.
 * It may have `turned(deg)`, clockwise, for the arrow keys; `removed()`; `marker`; a number as its `text`; and
 * `becomes`, the handle that takes its place once it is used.
 */
export class Handles {
  #map;
  #history;
  #handles = {};
  #markers = new Map();
  #dragged = null;

  constructor(map, history) {
    [this.#map, this.#history] = [map, history];
  }

  /** By key. A handle that stays keeps its element, and so the focus. */
  show(handles) {
    this.#handles = handles;
    for (const [key, marker] of this.#markers) {
      if (key in handles || marker === this.#dragged) continue;
      if (marker.getElement() === document.activeElement) this.#map.getContainer().focus();
      marker.remove();
      this.#markers.delete(key);
    }
    for (const [key, handle] of Object.entries(handles)) {
      if (!this.#markers.has(key)) this.#markers.set(key, this.#add(key, handle));
      const marker = this.#markers.get(key);
      if (marker !== this.#dragged) marker.setLatLng(handle.place);
      Object.assign(marker.getElement(), { title: handle.label, ariaLabel: handle.label });
    }
  }

  #add(key, { kind, text = "", place, marker: given }) {
    const icon = L.divIcon({ className: `handle ${kind}`, html: String(text), iconSize: [HANDLE_PX, HANDLE_PX] });
    const marker = (given ?? L.marker(place, { icon, draggable: true })).addTo(this.#map);
    let held = null; // As it was when the drag began: each move starts from there.
    marker.on("dragstart", () => ([this.#dragged, held] = [marker, { ...this.#handles[key] }]));
    marker.on("drag", ({ latlng }) => this.#history.edit(held.moved(latlng), held));
    marker.on("dragend", () => {
      this.#dragged = null;
      this.show(this.#handles);
      this.focus(held.becomes ?? key);
    });
    marker.on("click", () => this.#press(key));
    marker.on("dblclick", () => kind === "corner" && this.#remove(key));
    marker.getElement().addEventListener("keydown", (event) => this.#key(key, event));
    return marker;
  }

  #key(key, event) {
    const { place, moved, turned, becomes } = this.#handles[key];
    const step = stepPx(event);
    if (step && turned) this.#history.edit(turned(((step.x - step.y) / STEP_PX) * STEP_DEG), key);
    else if (step) this.#history.edit(moved(this.#map.unproject(this.#map.project(place).add(step))), key);
    else if (["Enter", " "].includes(event.key)) this.#press(key);
    else if (["Delete", "Backspace"].includes(event.key)) this.#remove(key);
    else return;
    event.preventDefault();
    event.stopPropagation();
    if (step) this.focus(becomes ?? key);
  }

  #press(key) {
    const { place, moved, becomes } = this.#handles[key];
    if (becomes) this.#history.edit(moved(place));
    this.focus(becomes ?? key);
  }

  #remove(key) {
    const state = this.#handles[key]?.removed?.();
    if (state) this.#history.edit(state);
  }

  focus(key) {
    const marker = this.#markers.get(key);
    if (!marker) return;
    marker.getElement().focus({ preventScroll: true });
    this.#map.panInside(marker.getLatLng(), { padding: [HANDLE_PX, HANDLE_PX], animate: false });
  }
}
