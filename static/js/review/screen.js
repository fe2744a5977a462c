// The Review screen: chooses a mission, and keeps the list, the model and the details in step with the station.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, showAlert } from "../dom.js";
import { MissionCard, MissionList } from "./mission_list.js";
import { Result } from "./result.js";

const GONE = "This mission is no longer on the station. Choose another.";

export class Screen {
  #root;
  #list = new MissionList(byId("review-missions"), { onChoose: (id) => app.go("review", id) });
  #card = new MissionCard(byId("review-card"));
  #result = new Result(() => this.#refresh());
  #id = null; // With null, the newest mission is chosen as soon as there is one.
  #goneId = null;
  #isOpen = false;
  #turn = 0;

  constructor(root) {
    this.#root = root;
    app.on("missions", () => this.#refresh());
    addEventListener("focus", () => this.#isOpen && app.emit("missions")); // Another tab may have changed them.
  }

  /** With no id, a return from another screen finds the mission that was left. */
  enter(id) {
    const isReturn = !this.#isOpen && this.#id !== this.#goneId;
    [this.#id, this.#isOpen] = [id ?? (isReturn ? this.#id : null), true];
    this.#list.refresh();
    return this.#refresh();
  }

  leave() {
    this.#turn++;
    this.#isOpen = false;
    this.#result.pause();
  }

  async #refresh() {
    if (!this.#isOpen) return;
    const turn = ++this.#turn;
    try {
      const id = this.#id ?? (await api.get("missions?limit=1")).items[0]?.id ?? null;
      if (turn !== this.#turn) return;
      this.#choose(id);
      if (id === null || id === this.#goneId) return this.#showNone(GONE);
      const mission = await api.get(`missions/${id}`);
      if (turn !== this.#turn) return;
      this.#card.show(mission);
      await this.#result.show(mission);
    } catch (error) {
      if (error.status === undefined) throw error;
      if (turn === this.#turn) this.#explain(error);
    }
  }

  #choose(id) {
    this.#id = id;
    this.#root.classList.toggle("is-blank", id === null);
    if (id !== this.#result.missionId) this.#list.choose(id);
    if (id !== null && location.hash === "#review") history.replaceState(null, "", `#review/${id}`);
  }

  /** What is shown stays through a lost connection, of which the top bar tells. */
  #explain({ status, message }) {
    if (status === 404) this.#goneId = this.#id;
    if (status === 404 || this.#id !== this.#result.missionId) this.#showNone(status === 404 ? GONE : message);
    else if (status) showAlert(message);
  }

  #showNone(note) {
    this.#card.show(null);
    this.#result.clear(note);
  }
}
