// Review's 3D view: loads a mission's model, and offers its styles with their legends.
import * as THREE from "three";
import { api } from "../api.js";
import { byId, element } from "../dom.js";
import * as format from "../format.js";
import { ModelView } from "../views/model_view.js";
import { readCloud, readMesh } from "./result_files.js";
import { ResultModel } from "./result_model.js";

const STYLE_KEY = "meshpilot.review.style";
const GPU_POINTS = 1_500_000;
const SOFTWARE_POINTS = 80_000;
const NO_COVERAGE = "No coverage was kept with this result. Run its job again to get one.";
const NO_CLOUD = "This result has no cloud.ply. Run its job again to get one.";
const FROM_FRONT_LEFT = new THREE.Vector3(-0.75, -1, 0.7);

const swatch = (className, label) => element("li", { className }, label);

export class Viewer {
  view = new ModelView(byId("review-view"));
  model = new ResultModel();
  #style = byId("review-style");
  #shown = null; // The mission whose mesh is in the view, and what else has been fetched for it.

  constructor() {
    this.view.mission.add(this.model);
    this.view.tools.prepend(byId("review-layers"));
    this.view.addEventListener("draw", ({ detail }) => (this.model.budget = detail));
    this.#style.value = sessionStorage.getItem(STYLE_KEY) ?? "textured";
    this.#style.onchange = () => {
      sessionStorage.setItem(STYLE_KEY, this.#style.value);
      this.#restyle();
    };
  }

  /** Empties the view, and says why. */
  clear(note) {
    this.#shown = null;
    this.model.showMesh(null);
    this.#describe({ note });
  }

  /** Only another mission moves the camera. `facts` is the answer of GET /missions/ID/model. */
  async show(mission, facts, signal) {
    const mesh = await readMesh(await api.blob(`missions/${mission.id}/files/mesh.glb`, signal));
    signal.throwIfAborted();
    const [before, { orbit }] = [this.#shown, this.view];
    this.model.showMesh(mesh);
    this.#shown = { mission, facts, signal, fetched: {} };
    const coverage = this.#style.querySelector("[value=coverage]");
    coverage.hidden = coverage.disabled = mission.kind === "goto";
    if (coverage.hidden && coverage.selected) this.#style.value = "textured";
    const framing = {
      unit: facts.unit,
      ground: this.model.box.min.z,
      from: FROM_FRONT_LEFT,
      turnRad: this.model.turnRad,
    };
    if (before?.mission.id === mission.id) {
      orbit.scale(facts.factor / before.facts.factor);
      orbit.reframe(this.model.box);
      this.view.layGrid(this.model.box, framing);
    } else this.view.frame(this.model.box, framing);
    this.#restyle();
  }

  async #restyle() {
    const [style, shown] = [this.#style.value, this.#shown];
    if (!shown) return;
    this.model.style = style;
    const fetcher = { points: this.#fetchCloud, coverage: this.#fetchCoverage }[style];
    if (!fetcher) return this.#describe({});
    this.#describe({ note: "Loading…" });
    const outcome = await (shown.fetched[style] ??= fetcher.call(this, shown).catch((error) => {
      delete shown.fetched[style];
      return { note: error.message };
    }));
    if (shown === this.#shown && style === this.#style.value && !shown.signal.aborted) this.#describe(outcome);
  }

  async #fetchCloud({ mission, signal }) {
    if (!mission.files.some(({ name }) => name === "cloud.ply")) return { note: NO_CLOUD };
    const cloud = await readCloud(
      await api.blob(`missions/${mission.id}/files/cloud.ply`, signal),
      this.view.isSoftware ? SOFTWARE_POINTS : GPU_POINTS,
    );
    signal.throwIfAborted();
    this.model.showCloud(cloud);
    return {};
  }

  async #fetchCoverage({ mission, signal }) {
    const coverage = await api.get(`missions/${mission.id}/coverage`, signal);
    if (!coverage.basis) return { note: NO_COVERAGE };
    this.model.showCoverage(coverage);
    const grades = coverage.grades.map(({ grade, label }) => [`${grade}-surface`, label]).reverse();
    return { legend: coverage.basis === "target" ? [...grades, ["off-target", "Not the target"]] : grades };
  }

  #describe({ note = "", legend = [] }) {
    const { model, view } = this;
    const isCloud = this.#style.value === "points";
    const allPoints = this.#shown?.mission.report?.points;
    const points = allPoints > model.points ? `of ${format.count(allPoints)} points` : "points";
    const [size, things] = isCloud ? [model.points, points] : [model.triangles, "triangles"];
    const filled = model.hasFilled && !isCloud ? [["filled-surface", "Filled, not measured"]] : [];
    byId("review-legend").replaceChildren(...[...legend, ...filled].map((entry) => swatch(...entry)));
    byId("review-view").classList.toggle("is-empty", !this.#shown);
    view.canvas.dataset.triangles = model.triangles;
    view.caption = size ? `${format.count(size)} ${things}${this.#shown.facts.unit ? "" : ", no scale"}` : "";
    view.note = note;
    view.redraw();
  }
}
