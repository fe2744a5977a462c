// Collects the points of one measurement, with a preview and a prompt in the view.
import { byId, setText } from "../dom.js";
import { preview, shapeOf } from "./quantities.js";

export const HOLE = "That is a hole: you see the inside of the far surface.";
const SAME_PLACE_PX = 9;
const TOOLS = {
  distance: { kind: "distance", fewest: 2, most: 2, ask: ["Pick one end.", "Pick the other end."] },
  path: { kind: "distance", fewest: 2, ask: ["Pick the start.", "Pick the next point."] },
  height: { kind: "height", fewest: 2, most: 2, ask: ["Pick the foot.", "Pick the top."] },
  area: { kind: "area", fewest: 3, ask: ["Pick the corners, in order round the edge."] },
  volume: { kind: "volume", fewest: 3, ask: ["Pick points on the ground, in order round the thing."] },
};

export class MeasureTool {
  unit = null;
  #view;
  #sketch;
  #save;
  #onChange;
  #buttons = [...byId("review-tools").children];
  #tool = null;
  #points = [];
  #hovered = null;
  #problem = "";
  #isSaving = false;

  /** `save(kind, points)` may throw the reason for a refusal. `onChange` is called when a tool is taken or left. */
  constructor(view, sketch, { save, onChange }) {
    [this.#view, this.#sketch, this.#save, this.#onChange] = [view, sketch, save, onChange];
    for (const button of this.#buttons) {
      button.onclick = ({ detail }) => {
        this.choose(this.#tool === TOOLS[button.value] ? null : button.value);
        if (this.#tool && !detail) view.canvas.focus(); // It was pressed by keyboard.
      };
    }
    byId("review-undo").onclick = () => this.#undo();
    byId("review-finish").onclick = () => this.#finish();
    byId("review-stop").onclick = () => this.choose(null);
    byId("review-screen").addEventListener("keydown", (event) => this.#key(event));
  }

  get isActive() {
    return this.#tool !== null;
  }

  choose(name) {
    this.#tool = TOOLS[name] ?? null;
    for (const button of this.#buttons) button.ariaPressed = button.value === name;
    this.#hovered = null;
    this.#setPoints([]);
    this.#onChange();
  }

  hover(hit) {
    this.#hovered = hit && !hit.isBack ? hit.point : null;
    this.#show();
  }

  /** Picking the last point again, or an outline's first, ends a measurement of many points. */
  pick(hit, [x, y]) {
    if (this.#isSaving) return;
    const isHere = (point) => {
      const pixel = point && this.#view.pixelOf(point);
      return pixel && Math.hypot(pixel[0] - x, pixel[1] - y) <= (this.#tool.most ? 1 : SAME_PLACE_PX);
    };
    const closes = this.#tool.fewest > 2 && isHere(this.#points[0]);
    if (closes || isHere(this.#points.at(-1))) return this.#finish();
    if (!hit || hit.isBack) return this.#setPoints(this.#points, hit ? HOLE : "There is no surface there.");
    this.#setPoints([...this.#points.slice(0, (this.#tool.most ?? Infinity) - 1), hit.point]);
    if (this.#points.length === this.#tool.most) this.#finish();
  }

  #key(event) {
    if (!this.#tool || event.target.matches("input, textarea, select")) return;
    const isUndo = event.key === "Backspace" || (event.key === "z" && (event.ctrlKey || event.metaKey));
    if (isUndo) this.#undo();
    else if (event.key === "Escape" && this.#points.length) this.#setPoints([]);
    else if (event.key === "Escape") this.choose(null);
    else return;
    event.preventDefault();
  }

  #undo() {
    if (!this.#isSaving) this.#setPoints(this.#points.slice(0, -1));
  }

  /** Points that are refused stay, so that one can be undone. */
  async #finish() {
    const points = this.#points;
    if (this.#isSaving || points.length < this.#tool.fewest) return;
    this.#isSaving = true;
    this.#show();
    const problem = await this.#save(this.#tool.kind, points).then(
      () => "",
      (error) => error.message,
    );
    this.#isSaving = false;
    if (points === this.#points) this.#setPoints(problem ? points : [], problem);
    else this.#show();
  }

  #setPoints(points, problem = "") {
    [this.#points, this.#problem] = [points, problem];
    this.#show();
  }

  #show() {
    const [tool, picked] = [this.#tool, this.#points];
    byId("review-prompt").hidden = !tool;
    if (!tool) return this.#sketch.show("draft", []);
    const isOpen = !this.#isSaving && picked.length !== tool.most;
    const points =
      isOpen && this.#hovered && !picked.at(-1)?.equals(this.#hovered) ? [...picked, this.#hovered] : picked;
    const label = preview(tool.kind, points, this.unit);
    this.#sketch.show("draft", points.length ? [{ ...shapeOf(tool.kind, points), label, tone: "draft" }] : []);

    const ask = this.#isSaving ? "Measuring…" : (tool.ask[picked.length] ?? tool.ask.at(-1));
    setText(byId("review-ask"), this.#problem || ask);
    byId("review-ask").className = this.#problem ? "warning" : "";
    setText(byId("review-stop"), picked.length ? "Cancel" : "Done");
    byId("review-undo").disabled = !picked.length;
    Object.assign(byId("review-finish"), { hidden: Boolean(tool.most), disabled: picked.length < tool.fewest });
  }
}
