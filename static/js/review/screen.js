// The Review screen: chooses a mission, and keeps the list, the model and the details in step with the station.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, showAlert } from "../dom.js";
import { MissionCard, MissionList } from "./mission_list.js";
import { Result } from "./result.js";

const GONE = "This mission is no longer on the station. Choose another.";

export class Screen {
  #list = new MissionList(byId("review-missions"), { onChoose: (id) => app.go("review", id) });
  #card = new MissionCard(byId("review-card"));
  #result = new Result(() => this.#refresh());
  #id = null;
  #isGone = false;
  #isLeft = false;
  #turn = 0;

  constructor(root) {
    this.root = root;
    const catchUp = () => app.screen === "review" && (this.#id === null ? this.enter(null) : this.#refresh());
    app.on("missions", catchUp);
    addEventListener("focus", () => app.screen === "review" && app.emit("missions")); // Another tab may have changed them.
  }

  async enter(id) {
    const turn = ++this.#turn;
    const listed = this.#list.refresh();
    if (id === null) {
      const earlier = this.#isLeft && !this.#isGone ? this.#id : null; // The tab returns to what it showed.
      this.#id = null;
      await listed;
      if (turn !== this.#turn) return;
      id = earlier ?? this.#list.firstId;
      if (id !== null) history.replaceState(null, "", `#review/${id}`);
    }
    [this.#id, this.#isGone, this.#isLeft] = [id, false, false];
    this.#list.choose(id);
    this.root.classList.toggle("is-blank", id === null);
    if (id === null) this.#showNone("");
    else await this.#refresh();
  }

  leave() {
    this.#isLeft = true;
    this.#turn++;
    this.#result.pause();
  }

  async #refresh() {
    if (this.#isGone || this.#id === null || app.screen !== "review") return;
    const turn = ++this.#turn;
    try {
      const mission = await api.get(`missions/${this.#id}`);
      if (turn !== this.#turn) return;
      this.#card.show(mission);
      await this.#result.show(mission);
    } catch (error) {
      if (error.status === undefined) throw error;
      if (turn !== this.#turn) return;
      this.#isGone = error.status === 404;
      if (this.#isGone || this.#result.missionId !== this.#id) this.#showNone(this.#isGone ? GONE : error.message);
      else if (error.status) showAlert(error.message);
    }
  }

  #showNone(note) {
    this.#card.show(null);
    this.#result.clear(note);
  }
}
