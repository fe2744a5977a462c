// One mission's name, status, cause and notes, with Rename, Delete and Resume.
import { api } from "../api.js";
import { app } from "../app.js";
import { askFirst } from "../deliberate.js";
import { element, setText } from "../dom.js";
import * as format from "../format.js";
import { makesMission } from "../jobs.js";
import { hasBuildings, KINDS } from "../kinds.js";
import { MissionNotes } from "./mission_notes.js";

const GOTO_OUTCOMES = { complete: "The drone reached its goal, and landed there.", partial: "It did not arrive." };
const TONES = { running: "quiet", complete: "good", partial: "warning", failed: "fault" };

export function statusWord({ status, kind }) {
  const word = (status === "running" && KINDS[kind].working) || format.sentence(status);
  return element("span", { className: `mission-status ${TONES[status]}` }, word);
}

const button = (label, onclick, className = "") => element("button", { type: "button", className, onclick }, label);

export class MissionCard {
  #mission = null;
  #root;
  #name = element("h2", { dir: "auto" });
  #newName = element("input", { maxLength: 200, dir: "auto", hidden: true, ariaLabel: "Mission name" });
  #marks = element("p", { className: "mission-marks" });
  #next = element("div", { className: "group" });
  #notes = new MissionNotes();
  #rename = button("Rename", () => this.#startRenaming(), "link");
  #delete = button("Delete", () => this.#askToDelete(), "link");
  #fault = element("p", { className: "fault", role: "alert" });
  #shown = null;

  /** After a change it emits "missions". After a deletion it also goes to Review with no mission chosen. */
  constructor(container) {
    const tools = element("div", { className: "mission-tools" }, this.#rename, this.#delete);
    const parts = [this.#name, this.#newName, this.#marks, this.#next, this.#notes.root, tools, this.#fault];
    container.append((this.#root = element("div", { className: "mission-card", hidden: true }, ...parts)));
    this.#newName.onblur = () => this.#endRenaming();
    this.#newName.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") this.#newName.value = this.#mission.name;
      this.#rename.focus();
    };
  }

  /** With null it hides. */
  show(mission) {
    if (mission?.id !== this.#mission?.id) {
      this.#endRenaming();
      this.#root.querySelector(".question button")?.click(); // The question was about another mission.
      setText(this.#fault, "");
    }
    this.#mission = mission;
    this.#root.hidden = !mission;
    if (!mission) return;
    setText(this.#name, mission.name);
    this.#notes.show(mission);
    const { id, kind, status, reason, resumable, finishable, simulated } = mission;
    const state = JSON.stringify([id, status, reason, resumable, finishable, mission.ended_at]);
    if (state === this.#shown) return;
    this.#shown = state;
    this.#marks.replaceChildren(
      statusWord(mission),
      element("span", { className: "quiet" }, `${KINDS[kind].title} ${id} · ${format.moment(mission.started_at)}`),
      ...(simulated ? [element("span", { className: "badge" }, "Simulation")] : []),
    );
    const outcome = [kind === "goto" && GOTO_OUTCOMES[status], reason].filter(Boolean).join(" ");
    const cause = outcome ? [element("p", { className: TONES[status] }, outcome)] : [];
    this.#next.replaceChildren(...cause, ...wayOn(mission));
    if (KINDS[kind].working && status === "failed") this.#offerRetry(id);
    if (finishable) this.#next.append(this.#orderButton(`Make the ${KINDS[kind].makes}`, `missions/${id}/finish`));
    this.#delete.disabled = status === "running" && !KINDS[kind].working;
    this.#delete.title = this.#delete.disabled ? "A flight can be deleted once it has ended" : "";
  }

  /** One that came in an archive has no job here, and no footage. */
  async #offerRetry(id) {
    const cause = this.#next.firstChild;
    const { items } = await api.get(`jobs?mission_id=${id}&done=false`).catch(() => ({ items: [] }));
    const job = items.find(makesMission);
    if (job && cause === this.#next.firstChild) this.#next.append(this.#orderButton("Retry", `jobs/${job.id}/retry`));
  }

  #orderButton(label, path) {
    return button(label, async ({ target }) => {
      target.disabled = true;
      if (await this.#tried(api.post(path))) app.emit("missions");
      target.disabled = false;
    });
  }

  #startRenaming() {
    Object.assign(this.#newName, { value: this.#mission.name, hidden: false });
    this.#name.hidden = true;
    this.#newName.focus();
    this.#newName.select();
  }

  async #endRenaming() {
    if (!this.#name.hidden) return;
    const [mission, name] = [this.#mission, this.#newName.value.replace(/\s+/g, " ").trim()];
    [this.#name.hidden, this.#newName.hidden] = [false, true];
    if (!name || name === mission.name) return;
    if (!(await this.#tried(api.patch(`missions/${mission.id}`, { name })))) return;
    mission.name = name;
    if (mission.id === this.#mission?.id) setText(this.#name, name);
    app.emit("missions");
  }

  async #askToDelete() {
    const mission = this.#mission;
    const parts = hasBuildings(mission) ? "buildings, corrections and pictures" : "model, measurements and footage";
    const question = `Delete “${mission.name}” with its ${parts}? This cannot be undone.`;
    if (!(await askFirst(this.#delete, question, "Delete for good"))) return;
    if (!(await this.#tried(api.delete(`missions/${mission.id}`)))) return;
    this.#notes.discard(mission);
    if (mission.id === this.#mission?.id) {
      this.show(null);
      // Not `app.go`: Back must not return to it, and a screen that hears "missions" must have let go of it.
      history.replaceState(null, "", "#review");
      await app.route();
    }
    app.emit("missions");
  }

  async #tried(request) {
    const fault = await request.then(() => "").catch((error) => error.message);
    setText(this.#fault, fault);
    return !fault;
  }
}

function wayOn({ id, kind, status, resumable, request }) {
  if (resumable) {
    const advice = element("p", { className: "quiet" }, format.swapAdvice({ kind, request }));
    return [
      advice,
      button(`${KINDS[kind].resume}…`, () => app.go("connect", id), status === "complete" ? "" : "primary"),
    ];
  }
  const screen = kind === "import" ? "import" : "fly";
  return status === "running" && kind !== "picture"
    ? [button(`Follow it under ${format.sentence(screen)}`, () => app.go(screen))]
    : [];
}
