// The offline page: the model, its saved measurements and a ruler.
import { Vector3 } from "three";
import { Mark } from "viewer/mark";
import { Stage } from "viewer/stage";

const CLICK_PX = 6;
const byId = (id) => document.getElementById(id);
const say = (text) => (byId("status").textContent = text);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const model = JSON.parse(byId("model").textContent);
const stage = await Stage.open(document.querySelector("canvas"), [model.surface, model.filled].filter(Boolean));

/** As many decimals as the uncertainty, or else the model's size, gives meaning to. */
function figure(value, unit, doubt = 0) {
  const decimals = Math.min(6, Math.max(0, Math.ceil(-Math.log10(doubt ? doubt / 3 : stage.bounds.radius / 200))));
  return `${value.toFixed(decimals)}${doubt ? ` ± ${doubt.toFixed(decimals)}` : ""} ${unit ?? "units (no scale)"}`;
}

function listMeasurement({ kind, name, points: places, value, doubt, unit, note }) {
  const points = places.map((place) => new Vector3(...place));
  const [low, high] = [...points].sort((one, other) => one.z - other.z);
  const corners = { distance: points, height: [low, low.clone().setZ(high.z), high] }[kind] ?? [...points, points[0]];
  const mark = new Mark(stage, "#5ad1e6");
  mark.show(points, `${name}: ${figure(value, unit, doubt)}`, corners);
  const tick = element("input", { type: "checkbox", checked: true, onchange: () => (mark.visible = tick.checked) });
  const facts = [`${figure(value, unit, doubt)}, ${kind}`, note].filter(Boolean);
  const lines = facts.map((fact) => element("span", { className: "quiet" }, fact));
  byId("measurements").append(element("li", {}, element("label", {}, tick, element("b", {}, name), ...lines)));
}

class Ruler {
  #mark = new Mark(stage, "#ffffff");
  #points = [];
  #isOn = false;

  constructor(button, canvas) {
    let pressed = null;
    button.onclick = () => this.#switch(!this.#isOn);
    canvas.addEventListener("pointerdown", (event) => (pressed = event.isPrimary && event.button === 0 ? event : null));
    canvas.addEventListener("pointerup", ({ clientX, clientY, offsetX, offsetY }) => {
      const isClick = pressed && Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) < CLICK_PX;
      if (isClick) this.#add(offsetX, offsetY);
    });
    canvas.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.#add(canvas.clientWidth / 2, canvas.clientHeight / 2);
      if (key === "Escape") this.#switch(false);
    });
  }

  #switch(isOn) {
    [this.#isOn, this.#points, byId("ruler").ariaPressed] = [isOn, [], String(isOn)];
    stage.canvas.classList.toggle("ruling", isOn);
    this.#mark.show([], "");
    say(isOn ? "Pick two points on the model. Enter picks the one in the middle of the view." : "");
    if (isOn) stage.canvas.focus();
  }

  #add(x, y) {
    if (!this.#isOn) return;
    const point = stage.pick(x, y);
    if (!point) return say("That is beside the model. Pick a point on it.");
    const [from, to] = (this.#points = this.#points.length === 1 ? [...this.#points, point] : [point]);
    const length = to ? figure(from.distanceTo(to), model.unit) : "";
    this.#mark.show(this.#points, length);
    if (to) say(`${length} apart, and ${figure(Math.abs(to.z - from.z), model.unit)} in height`);
    else say("Pick the second point.");
  }
}

model.measurements.forEach(listMeasurement);
new Ruler(byId("ruler"), stage.canvas);
byId("reset").onclick = () => stage.reset();
say("");
