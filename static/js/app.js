// What the screens share, and the way from one to another. The address names the screen, so a reload returns to it.
import { api } from "./api.js";
import { byId, showAlert } from "./dom.js";

const SCREENS = ["plan", "connect", "fly", "review", "import"];
const PLAN_KEY = "meshpilot.plan";

/**
 * Events: "link" and "flight" when those change; "items" with what the live flight just gained; "plan";
 * "missions" when the list may be out of date; and "tick" four times a second, since ages count on by themselves.
 */
class App {
  /** The answer of GET /station. No screen opens before it has come. */
  station = null;
  /** "connecting", "up", "down" or "refused". */
  link = "connecting";
  /** The latest LiveFlight, running or not, and its mission as the API gives it. */
  flight = null;
  mission = null;
  screen = null;
  #events = new EventTarget();
  #screens = new Map();
  #open = null;
  #turn = 0;

  on(name, listener) {
    this.#events.addEventListener(name, (event) => listener(event.detail));
  }

  emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** The body of POST /missions without its checklist, as the Plan screen has it now, or null. It outlasts a reload. */
  get plan() {
    return JSON.parse(localStorage.getItem(PLAN_KEY));
  }

  set plan(plan) {
    localStorage.setItem(PLAN_KEY, JSON.stringify(plan));
    this.emit("plan", plan);
  }

  /** `id` is a mission: the one to review, or under "connect" the one to resume. */
  go(screen, id = null) {
    location.hash = id === null ? screen : `${screen}/${id}`;
  }

  /** Opens the screen that the address names. Each is built when first opened, with `enter(id)` and `leave()`. */
  async route() {
    if (!this.station) return;
    const turn = ++this.#turn;
    const [named, id] = location.hash.slice(1).split("/");
    const name = SCREENS.includes(named) ? named : SCREENS[0];
    const { Screen } = await import(`./${name}/screen.js`);
    if (turn !== this.#turn) return;
    if (name !== this.screen) this.#open?.leave();
    document.body.dataset.mode = this.screen = name;
    for (const each of SCREENS) {
      byId(`${each}-screen`).hidden = each !== name;
      byId(`${each}-tab`).ariaCurrent = each === name ? "page" : null;
    }
    if (!this.#screens.has(name)) this.#screens.set(name, new Screen(byId(`${name}-screen`)));
    this.#open = this.#screens.get(name);
    this.#open.enter(/^\d+$/.test(id) ? Number(id) : null);
  }

  /** Fetches what the page shows of the station, after a connection or a change in the flight's mission. */
  async refresh() {
    try {
      const [flight, isFirst] = [this.flight, !this.station];
      this.station ??= await api.get("station");
      if (isFirst) this.route();
      const mission = flight && (await api.get(`missions/${flight.missionId}`));
      if (flight === this.flight) this.mission = mission;
      this.emit("missions");
    } catch (error) {
      if (error.status && error.status !== 404) showAlert(error.message); // A mission may have been deleted.
    }
  }
}

export const app = new App();
