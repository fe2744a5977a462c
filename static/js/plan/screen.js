// The Plan screen: the parts that edit the draft, and the map that shows it.
import { app } from "../app.js";
import { byId } from "../dom.js";
import { Sketch } from "../editing/sketch.js";
import { boundsOf } from "../views/base_layer.js";
import { MapView } from "../views/map_view.js";
import { BaseMapPicker } from "./base_map_picker.js";
import { draft } from "./draft.js";
import { GoalForm } from "./goal_form.js";
import { notify, told } from "./notice.js";
import { importRegion } from "./region_import.js";
import { SavedPlans } from "./saved_plans.js";
import { ShapeList } from "./shape_list.js";
import { placesOf } from "./shapes.js";
import { ANOTHER_SITE_M, at, drawnAnchor, frameOf, isOnEarth, sceneOf, targetOf } from "./site.js";
import { withGoal, withNewShape, withTakeoff } from "./site.js";
import { SiteEditor } from "./site_editor.js";
import { SiteForm } from "./site_form.js";
import { SurveyForm } from "./survey_form.js";
import { Verdict } from "./verdict.js";

const MAP_FILE = /\.(mbtiles|tiff?|gtiff?|geotiff?)$/i;
const PLANNING_ZOOM = 19;
const FIND_THE_SITE = "Type the take-off point's coordinates, or zoom out, find the site and press Place on the map.";

export class Screen {
  #root;
  #view = new MapView(byId("plan-map"));
  #editor = new SiteEditor(this.#view.map);
  #sketch = new Sketch(this.#view.map, byId("plan-screen"), "plan", {
    onShape: (role, rings) =>
      draft.edit(withNewShape(draft.site, { role, name: null, rings, anchor: drawnAnchor(draft.site) })),
    onPoint: (role, place) => this.#pointed(role, place),
  });
  #verdict = new Verdict(this.#view.map, () => this.#answered());
  #picker = new BaseMapPicker((basemap) => this.#goTo(basemap));
  #saved = new SavedPlans(() => this.#fit());
  #form = new SiteForm({ onPlaced: () => this.#fit(), onFault: () => this.#verdict.show() });
  #goal = new GoalForm({ onSuggested: () => this.#fit(), onFault: () => this.#verdict.show() });
  #survey = new SurveyForm(this.#view, { onChosen: () => this.#fit(), onFault: () => this.#verdict.show() });
  #list = new ShapeList({ onChosen: (shape) => this.#reveal([shape]), onFault: () => this.#verdict.show() });
  #shown = null;
  #laidOutFrom = null; // The take-off point that the layout's metres count from.
  #fitsAnswer = false;

  constructor(root) {
    this.#root = root;
    app.on("draft", () => app.screen === "plan" && this.#show());
    byId("plan-undo").onclick = () => draft.undo();
    byId("plan-redo").onclick = () => draft.redo();
    byId("plan-fit").onclick = () => this.#fit();
    byId("plan-dismiss").onclick = () => notify([]);
    addEventListener("keydown", (event) => app.screen === "plan" && draft.takeKey(event));
    this.#takeFiles();
  }

  enter() {
    if (draft.site.kind === "survey") this.#survey.enter();
    if (draft.site === this.#shown && draft.site.buildings_from !== null) this.#verdict.askAgain();
    if (draft.site === this.#shown) return;
    this.#show();
    this.#fit();
  }

  leave() {
    this.#sketch.stop();
  }

  #show() {
    const [before, site] = [this.#shown, (this.#shown = draft.site)];
    for (const part of [this.#form, this.#goal, this.#survey, this.#list, this.#editor, this.#saved]) part.show(site);
    const isOtherKind = before && before.kind !== site.kind;
    if (isOtherKind) this.#sketch.stop();
    this.#verdict.check(site);
    this.#showLayout();
    byId("plan-undo").disabled = !draft.canUndo;
    byId("plan-redo").disabled = !draft.canRedo;
    const hasJumped = before && frameOf(before).origin.distanceTo(frameOf(site).origin) > ANOTHER_SITE_M;
    const isLost = hasJumped && !this.#view.map.getBounds().contains(frameOf(site).origin);
    if (isLost || isOtherKind || (before && sceneOf(site) && before.drone !== site.drone)) this.#fit();
  }

  #answered() {
    this.#showLayout();
    if (this.#fitsAnswer && this.#view.extent) this.#fit();
    this.#fitsAnswer = false;
  }

  #showLayout() {
    const site = draft.site;
    if (this.#verdict.isCurrent) this.#laidOutFrom = site.takeoff;
    const fits = this.#laidOutFrom === site.takeoff && this.#verdict.layout?.kind === site.kind;
    const layout = fits ? this.#verdict.layout : null;
    const hasPicture = site.kind === "survey" && site.buildings_from !== null;
    this.#view.showDraft(frameOf(site), layout, hasPicture ? null : site.drone);
  }

  /** The whole flight; and once more with its fence, if that is still to come and the user has left the map alone. */
  #fit() {
    const [site, frame] = [draft.site, frameOf(draft.site)];
    const fence = (this.#verdict.isCurrent && this.#verdict.layout?.fence_m) || [];
    const outline = placesOf(frame, targetOf(site)?.rings[0] ?? []);
    const goal = site.kind === "goto" && site.goal ? [frame.place(site.goal.point_m)] : [];
    this.#view.fit(fence.length ? frame.places(fence) : [...this.#view.firstView, ...outline, ...goal]);
    this.#fitsAnswer = !this.#verdict.isCurrent;
  }

  #reveal(shapes, { always = false } = {}) {
    const frame = frameOf(draft.site);
    const places = shapes.flatMap(({ rings }) => placesOf(frame, rings[0]));
    if (!always && this.#view.map.getBounds().intersects(L.latLngBounds(places))) return;
    this.#view.fit(places);
    this.#fitsAnswer = false;
  }

  #pointed(role, place) {
    const site = draft.site;
    if (role !== "takeoff") return site.kind === "goto" && draft.edit(withGoal(site, frameOf(site).point(place)));
    draft.edit(withTakeoff(site, at(place.wrap())));
    notify([]);
    if (this.#view.map.getZoom() < PLANNING_ZOOM) this.#fit();
  }

  #goTo(basemap) {
    const site = draft.site;
    if (!basemap.bounds) return notify(basemap.kind === "online" && !isOnEarth(site.takeoff) ? [FIND_THE_SITE] : []);
    const bounds = boundsOf(basemap);
    if (bounds.contains(frameOf(site).origin)) return this.#fit();
    if (site.isPlaced) notify(["The take-off point is not on this map. Place on the map brings it here."]);
    else draft.edit(withTakeoff(site, at(bounds.getCenter()), false));
    this.#view.fit([bounds.getSouthWest(), bounds.getNorthEast()]);
    this.#fitsAnswer = false;
  }

  #takeFiles() {
    const take = async (files, isMap = (file) => MAP_FILE.test(file.name)) => {
      for (const file of [...files]) {
        await told(() => (isMap(file) ? this.#picker.add(file) : this.#import(file)), `${file.name}: `)();
      }
    };
    for (const [name, isMap] of [["import"], ["add-map", () => true]]) {
      const field = byId(`plan-${name}-file`);
      byId(`plan-${name}`).onclick = () => field.click();
      field.onchange = () => take(field.files, isMap).finally(() => (field.value = ""));
    }
    const root = this.#root;
    root.ondragover =
      root.ondragleave =
      root.ondrop =
        (event) => {
          if (!event.dataTransfer.types.includes("Files")) return;
          event.preventDefault();
          root.classList.toggle("dropping", event.type === "dragover");
          if (event.type === "drop") take(event.dataTransfer.files);
        };
  }

  async #import(file) {
    const shapes = await importRegion(file);
    const isWhole = !shapes.length || shapes.some(({ role }) => role === "target");
    if (isWhole) this.#fit();
    else this.#reveal(shapes, { always: true });
  }
}
