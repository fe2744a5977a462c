// The plan being made. It outlasts a reload, and keeps `app.plan` up to date. Event: "draft".
import { app } from "../app.js";
import { History } from "../editing/history.js";
import { planOf, withChanges } from "./plan_body.js";
import { blankSite, VERSION } from "./site.js";

const DRAFT_KEY = "meshpilot.draft";

function storedSite() {
  const site = JSON.parse(localStorage.getItem(DRAFT_KEY));
  return site?.version === VERSION ? site : blankSite();
}

const matches = (site, plan) => JSON.stringify(plan) === JSON.stringify(planOf(site));

function publish(site) {
  localStorage.setItem(DRAFT_KEY, JSON.stringify(site));
  if (!matches(site, app.plan)) app.plan = planOf(site);
  app.emit("draft");
}

class Draft extends History {
  constructor() {
    super(storedSite(), publish);
    this.#adopt(app.plan);
    publish(this.site);
    app.on("plan", (plan) => this.#adopt(plan));
    addEventListener("storage", ({ key }) => key === DRAFT_KEY && this.#followOtherTab());
  }

  get site() {
    return this.state;
  }

  #adopt(plan) {
    if (plan && !matches(this.site, plan)) this.edit(withChanges(this.site, plan));
  }

  #followOtherTab() {
    this.reset(storedSite());
    app.emit("draft");
  }
}

export const draft = new Draft();
