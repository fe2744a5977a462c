// The plan being made, with undo. It outlasts a reload, and keeps `app.plan` up to date. Event: "draft".
import { app } from "../app.js";
import { planOf, withChanges } from "./plan_body.js";
import { blankSite, VERSION } from "./site.js";

const DRAFT_KEY = "meshpilot.draft";
const UNDO_STEPS = 100;

function storedSite() {
  const site = JSON.parse(localStorage.getItem(DRAFT_KEY));
  return site?.version === VERSION ? site : blankSite();
}

class Draft {
  site = storedSite();
  #past = [];
  #future = [];
  #gesture = null;

  constructor() {
    this.#adopt(app.plan);
    this.#publish();
    app.on("plan", (plan) => this.#adopt(plan));
    addEventListener("storage", ({ key }) => key === DRAFT_KEY && this.#followOtherTab());
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Edits in a row with the same `gesture`, such as a drag's or those of typing in one field, undo as one. */
  edit(site, gesture = null) {
    if (gesture === null || gesture !== this.#gesture) this.#past = [...this.#past.slice(1 - UNDO_STEPS), this.site];
    [this.#future, this.#gesture] = [[], gesture];
    this.#become(site);
  }

  select(selected) {
    this.#gesture = null;
    this.#become({ ...this.site, selected });
  }

  /** Changes the past and the future too, for what undo cannot take back, such as a save. */
  amend(change) {
    [this.#past, this.#future] = [this.#past.map(change), this.#future.map(change)];
    this.#become(change(this.site));
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.site);
    this.#gesture = null;
    this.#become(from.pop());
  }

  #become(site) {
    this.site = site;
    this.#publish();
    app.emit("draft");
  }

  #publish() {
    localStorage.setItem(DRAFT_KEY, JSON.stringify(this.site));
    if (!this.#matches(app.plan)) app.plan = planOf(this.site);
  }

  #matches(plan) {
    return JSON.stringify(plan) === JSON.stringify(planOf(this.site));
  }

  #adopt(plan) {
    if (plan && !this.#matches(plan)) this.edit(withChanges(this.site, plan));
  }

  #followOtherTab() {
    [this.site, this.#past, this.#future, this.#gesture] = [storedSite(), [], [], null];
    app.emit("draft");
  }
}

export const draft = new Draft();
