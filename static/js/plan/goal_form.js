// The fields of a Go to: its goal, its way of sensing and its search.
import { app } from "../app.js";
import { byId, element } from "../dom.js";
import * as format from "../format.js";
import { isRig } from "../kinds.js";
import { draft } from "./draft.js";
import { numberIn, onTyping, showIn } from "./fields.js";
import { sceneOf, withGoal, withKind, withSceneGoal } from "./site.js";

const SEARCHES = { astar: "A*", dijkstra: "Dijkstra", wavefront: "Wavefront", rrt: "RRT" };

export class GoalForm {
  #place = ["ahead", "left"].map((name) => byId(`plan-goal-${name}`));
  #height = byId("plan-goal-height");
  #scene;

  /** `onSuggested` is called when one of the scene's goals was taken, and `onFault` when a field holds no number. */
  constructor({ onSuggested, onFault }) {
    const { searches, goal_height_m } = app.station;
    byId("plan-sensing").onchange = ({ target }) => draft.edit(withKind(draft.site, { sensing: target.value }));
    byId("plan-search").append(...searches.map((name) => new Option(SEARCHES[name] ?? name, name)));
    byId("plan-search").onchange = ({ target }) => draft.edit({ ...draft.site, search: target.value });
    byId("plan-goals").onclick = ({ target }) => {
      if (!target.matches("button")) return;
      draft.edit(withSceneGoal(draft.site, Number(target.value)));
      onSuggested();
    };
    for (const field of this.#place) {
      onTyping(field, () => {
        if (!field.validity.valid) return onFault();
        const point = this.#place.map(numberIn);
        const isEmpty = point.every((at) => at === null);
        draft.edit(withGoal(draft.site, isEmpty ? null : point.map((at) => at ?? 0), "drone"), field);
      });
    }
    this.#height.placeholder = goal_height_m;
    onTyping(this.#height, () => draft.edit({ ...draft.site, goal_height_m: numberIn(this.#height) }, this.#height));
  }

  show(site) {
    byId("plan-sensing").value = site.sensing;
    byId("plan-search").value = site.search;
    byId("plan-search").parentNode.hidden = isRig(site);
    this.#place.forEach((field, axis) => showIn(field, site.goal?.point_m[axis]));
    showIn(this.#height, site.goal_height_m);
    if (sceneOf(site) === this.#scene) return;
    this.#scene = sceneOf(site);
    const suggestion = (goal, value) =>
      element("button", { type: "button", className: "link", value }, `Suggested: ${format.whereabouts(goal)}`);
    byId("plan-goals").replaceChildren(...(this.#scene?.goals_m ?? []).map(suggestion));
  }
}
