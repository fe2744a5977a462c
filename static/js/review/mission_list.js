// The missions, newest first, with a search. More are fetched as the list is scrolled.
import { api } from "../api.js";
import { app } from "../app.js";
import { element, setText } from "../dom.js";
import * as format from "../format.js";
import { KINDS } from "../kinds.js";
import { statusWord } from "./mission_card.js";

export { MissionCard } from "./mission_card.js";

const PAGE = 20;
const SEARCH_AFTER_MS = 200;
const WHILE_RUNNING_MS = 3000;
const STEPS = { ArrowDown: 1, ArrowUp: -1, Home: -Infinity, End: Infinity };

const isRunning = ({ status }) => status === "running";

export class MissionList {
  #search = element("input", { type: "search", maxLength: 200, placeholder: "Search names and notes" });
  #list = element("ul", { ariaLabel: "Missions" });
  #more = element("button", { type: "button", className: "link", hidden: true }, "Show older missions");
  #empty = element("p", { className: "empty", role: "status" });
  #rows = new Map();
  #missions = [];
  #next = null;
  #chosen = null;
  #loading = Promise.resolve();
  #onChoose;
  #timer;
  #searchTimer;

  /** `onChoose(id)` is for the user's choice only. The list keeps itself up to date. */
  constructor(container, { onChoose }) {
    this.#onChoose = onChoose;
    this.#search.ariaLabel = "Search missions";
    const scroller = element("div", { className: "mission-rows" }, this.#list, this.#more, this.#empty);
    container.classList.add("mission-list");
    container.append(this.#search, scroller);
    this.#search.oninput = () => {
      clearTimeout(this.#searchTimer);
      this.#searchTimer = setTimeout(() => this.#load(() => this.#page(null)), SEARCH_AFTER_MS);
    };
    this.#search.onkeydown = (event) => this.#step(event, { ArrowDown: 1 });
    this.#list.onkeydown = (event) => this.#step(event, STEPS);
    this.#more.onclick = () => this.#load(() => this.#older());
    const nearTheEnd = (entries) => entries.at(-1).isIntersecting && this.#more.click();
    new IntersectionObserver(nearTheEnd, { root: scroller, rootMargin: "200px" }).observe(this.#more);
    app.on("missions", () => this.refresh());
  }

  get firstId() {
    return this.#missions[0]?.id ?? null;
  }

  choose(id) {
    this.#chosen = id;
    this.#render();
    this.#rows.get(id)?.item.scrollIntoView({ block: "nearest" });
  }

  /** Fetches as many as are shown, so the list keeps its place. */
  refresh() {
    return this.#load(async () => {
      let page = await this.#page(null);
      while (page.next && page.items.length < this.#missions.length) {
        const older = await this.#page(page.next, Math.min(200, this.#missions.length - page.items.length));
        page = { items: [...page.items, ...older.items], next: older.next };
      }
      return page;
    });
  }

  async #older() {
    const older = this.#next ? await this.#page(this.#next) : { items: [], next: null };
    return { items: [...this.#missions, ...older.items], next: older.next };
  }

  #page(before, limit = PAGE) {
    const q = this.#search.value.replace(/\s+/g, " ").trim();
    return api.get(`missions?${new URLSearchParams({ limit, ...(q && { q }), ...(before && { before }) })}`);
  }

  /** One at a time, so that a slow answer never replaces a newer one. */
  #load(fetchAll) {
    return (this.#loading = this.#loading.then(fetchAll).then(
      ({ items, next }) => {
        const wasRunning = new Set(this.#missions.filter(isRunning).map(({ id }) => id));
        [this.#missions, this.#next] = [items, next];
        const none = this.#search.value.trim() ? "No mission has those words." : "No missions yet.";
        setText(this.#empty, items.length ? "" : none);
        this.#render();
        if (items.some(isRunning)) this.#timer ??= this.#watchRunning();
        if (items.some((mission) => wasRunning.has(mission.id) && !isRunning(mission))) app.emit("missions");
      },
      (error) => setText(this.#empty, error.message),
    ));
  }

  #watchRunning() {
    return setTimeout(() => {
      this.#timer = this.#list.offsetParent ? null : this.#watchRunning();
      if (this.#timer === null) this.refresh();
    }, WHILE_RUNNING_MS);
  }

  /** Rows that stay are left in place, with their focus and their pictures. */
  #render() {
    const shown = new Set(this.#missions.map(({ id }) => id));
    for (const [id, row] of this.#rows) if (!shown.has(id) && this.#rows.delete(id)) row.remove();
    const tabStop = shown.has(this.#chosen) ? this.#chosen : this.firstId;
    this.#missions.forEach((mission, index) => {
      if (!this.#rows.has(mission.id)) this.#rows.set(mission.id, new Row(() => this.#onChoose(mission.id)));
      const row = this.#rows.get(mission.id);
      row.show(mission);
      row.button.ariaCurrent = mission.id === this.#chosen;
      row.button.tabIndex = mission.id === tabStop ? 0 : -1;
      const there = this.#list.children[index] ?? null;
      if (there !== row.item) this.#list.insertBefore(row.item, there);
    });
    this.#more.hidden = !this.#next;
  }

  #step(event, steps) {
    if (!(event.key in steps)) return;
    event.preventDefault();
    const buttons = [...this.#list.querySelectorAll("button")];
    const index = buttons.indexOf(document.activeElement) + steps[event.key];
    (index === -1 ? this.#search : buttons[Math.max(0, Math.min(index, buttons.length - 1))])?.focus();
  }
}

class Row {
  #picture = element("span", { className: "mission-picture" });
  #words = element("span", { className: "mission-words" });
  #shown = null;
  #pictureOf = null;
  #pictureUrl = null;

  constructor(onclick) {
    this.button = element("button", { type: "button", onclick }, this.#picture, this.#words);
    this.item = element("li", {}, this.button);
  }

  show(mission) {
    if (JSON.stringify(mission) === this.#shown) return;
    this.#shown = JSON.stringify(mission);
    this.#picture.dataset.kind = mission.kind;
    const badge = mission.simulated ? [element("span", { className: "badge" }, "Simulation")] : [];
    this.#words.replaceChildren(
      element("b", { dir: "auto", title: mission.name }, mission.name),
      element("span", { className: "quiet" }, `${KINDS[mission.kind].title} · ${format.moment(mission.started_at)}`),
      element("span", { className: "mission-marks" }, statusWord(mission), ...badge),
    );
    const hasModel = ["complete", "partial"].includes(mission.status);
    if (hasModel && this.#pictureOf !== mission.ended_at) this.#fetchPicture(mission);
  }

  remove() {
    this.item.remove();
    URL.revokeObjectURL(this.#pictureUrl);
  }

  async #fetchPicture({ id, ended_at }) {
    this.#pictureOf = ended_at;
    const jpeg = await api.blob(`missions/${id}/thumbnail`).catch(() => null);
    if (!jpeg?.size || !this.item.isConnected) return;
    URL.revokeObjectURL(this.#pictureUrl);
    this.#pictureUrl = URL.createObjectURL(jpeg);
    this.#picture.replaceChildren(element("img", { src: this.#pictureUrl, alt: "" }));
  }
}
