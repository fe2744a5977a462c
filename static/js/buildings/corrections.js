// Keeps the station's corrections in step with the editor. Until the station has them, the browser does.
import { api } from "../api.js";

const DRAFT = "meshpilot.corrections.";
const SAVE_AFTER_MS = 400;
const RETRY_MS = 3000;
const ELSEWHERE =
  "These buildings were corrected in another tab or by a script. That stays, and your last change is undone.";

const unsaved = new Map(); // By mission: the Corrections whose save is due or under way.
// A draft is named by the start time too, since another data folder on this address has the same ids.
const draftKey = ({ id, started_at }) => `${DRAFT}${id} ${started_at}`;
const pathOf = ({ id }) => `missions/${id}/buildings`;

/** The answer of GET /buildings, once what a closed page or a lost station left unsaved has been sent. */
export async function fetchBuildings(mission, signal) {
  await unsaved.get(mission.id)?.save();
  const draft = JSON.parse(localStorage.getItem(draftKey(mission)));
  if (draft) {
    await api
      .put(`${pathOf(mission)}/corrections`, draft)
      .catch((error) => error.status === 409 || Promise.reject(error));
    localStorage.removeItem(draftKey(mission));
  }
  return api.get(pathOf(mission), signal);
}

export class Corrections {
  #mission;
  #fetched;
  #revision;
  #buildings;
  #saved;
  #saving = Promise.resolve();
  #timer;
  #listeners;

  /** `fetched` is what `fetchBuildings` gave. `onState(text, tone)` tells how saving goes. */
  constructor(mission, fetched, listeners) {
    [this.#mission, this.#fetched, this.#revision, this.#listeners] = [mission, fetched, fetched.revision, listeners];
    this.#buildings = this.#saved = fetched.items;
  }

  /** Takes the editor's buildings. Those that were changed are other objects than were fetched. */
  keep(buildings) {
    if (buildings === this.#buildings) return;
    this.#buildings = buildings;
    unsaved.set(this.#mission.id, this);
    this.#listeners.onState("Saving…");
    this.#saveIn(SAVE_AFTER_MS);
  }

  /** Resolves to whether the station has them all. */
  save() {
    clearTimeout(this.#timer);
    return (this.#saving = this.#saving.then(() => this.#send()));
  }

  #saveIn(delayMs) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delayMs);
  }

  async #send() {
    const [buildings, key, { onState, onConflict }] = [this.#buildings, draftKey(this.#mission), this.#listeners];
    if (buildings === this.#saved) return true;
    const body = { revision: this.#revision, ...this.#changesIn(buildings) };
    try {
      localStorage.setItem(key, JSON.stringify(body));
    } catch {} // Too many for the browser to keep. They are still sent.
    const { revision, error } = await api
      .put(`${pathOf(this.#mission)}/corrections`, body)
      .catch((error) => ({ error }));
    if (error && ![404, 409].includes(error.status)) {
      if (error.status === 422) localStorage.removeItem(key);
      else this.#saveIn(RETRY_MS);
      onState(error.status ? `Not saved. ${error.message}` : "Kept here until the station answers", "warning");
      return false;
    }
    localStorage.removeItem(key);
    [this.#revision, this.#saved] = [revision, error ? this.#buildings : buildings];
    if (this.#saved === this.#buildings) unsaved.delete(this.#mission.id);
    if (error) onConflict(error.status === 409 ? ELSEWHERE : error.message);
    else if (buildings === this.#buildings) onState("Saved");
    return !error;
  }

  #changesIn(buildings) {
    const kept = new Set(buildings);
    const outlines = (list) => list.map(({ outline }) => outline.map(this.#listeners.toStored));
    const gone = this.#fetched.items.filter((building) => !kept.has(building));
    return {
      drawn: outlines(buildings.filter(({ drawn }) => drawn)),
      removed: [...this.#fetched.removed, ...outlines(gone)],
    };
  }
}

addEventListener("pagehide", () => unsaved.forEach((corrections) => corrections.save()));
