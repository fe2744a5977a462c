// A mission's notes, which save themselves. Until the station has them, the browser keeps a draft.
import { api } from "../api.js";
import { element, setText } from "../dom.js";

const DRAFT = "meshpilot.notes.";
const SAVE_AFTER_MS = 600;
const RETRY_MS = 3000;
const SLOWEST_ANSWER_MS = 5000;

// A draft is named by the start time too, since another data folder on this address has the same ids.
const draftKey = ({ id, started_at }) => `${DRAFT}${id} ${started_at}`;

export class MissionNotes {
  #text = element("textarea", { rows: 2, maxLength: 20_000, dir: "auto", placeholder: "Site, client, weather" });
  #state = element("span", { role: "status" });
  #mission = null;
  #unsaved = new Map();
  #saved = null;
  #saving = Promise.resolve();
  #timer;

  constructor() {
    this.#text.ariaLabel = "Notes";
    const caption = element("span", { className: "between" }, "Notes", this.#state);
    this.root = element("div", { className: "field" }, caption, this.#text);
    this.#text.oninput = () => this.#keep(this.#text.value);
    this.#text.onblur = () => this.#saveIn(0);
  }

  show(mission) {
    const [isOther, draft] = [mission.id !== this.#mission?.id, localStorage.getItem(draftKey(mission))];
    // An answer that was asked for just before the last save still holds the notes of before.
    const mayBeStale = this.#saved?.id === mission.id && performance.now() < this.#saved.trustedUntilMs;
    const notes = draft ?? (mayBeStale ? this.#saved.notes : mission.notes);
    this.#mission = mission;
    if (isOther) this.#say("");
    if (isOther || document.activeElement !== this.#text) this.#text.value = notes;
    if (draft !== null) this.#keep(draft);
  }

  /** For a mission that is being deleted. */
  discard(mission) {
    this.#unsaved.delete(mission.id);
    localStorage.removeItem(draftKey(mission));
  }

  #keep(notes) {
    this.#unsaved.set(this.#mission.id, { mission: this.#mission, notes });
    this.#say("Saving…");
    this.#saveIn(SAVE_AFTER_MS);
    localStorage.setItem(draftKey(this.#mission), notes);
  }

  #saveIn(delayMs) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#saving = this.#saving.then(() => Promise.all([...this.#unsaved.values()].map((each) => this.#save(each))));
    }, delayMs);
  }

  async #save(draft) {
    const { mission, notes } = draft;
    const say = (...words) => mission.id === this.#mission.id && this.#say(...words);
    try {
      await api.patch(`missions/${mission.id}`, { notes: notes.toWellFormed().replaceAll("\0", "") });
    } catch (error) {
      if (error.status === 404) this.#unsaved.delete(mission.id);
      else if (error.status !== 422) this.#saveIn(RETRY_MS);
      return say(error.status ? `Not saved. ${error.message}` : "Kept here until the station answers", "warning");
    }
    this.#saved = { id: mission.id, notes, trustedUntilMs: performance.now() + SLOWEST_ANSWER_MS };
    mission.notes = notes;
    if (this.#unsaved.get(mission.id) !== draft) return;
    this.discard(mission);
    say("Saved");
  }

  #say(text, className = "") {
    setText(this.#state, text);
    this.#state.className = className;
  }
}
