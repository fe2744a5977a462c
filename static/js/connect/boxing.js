// Boxing the target: the box and one known length go to the station, and what it works out goes into the plan.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, setText } from "../dom.js";
import { metres } from "../format.js";
import { Box } from "./box.js";

const SETTLE_MS = 150;

function inWords({ target, height_m, distance_m, width_m }) {
  const aside_m = Math.abs(target.left_m);
  const side = aside_m < 0.05 ? "" : ` and ${metres(aside_m)} to the ${target.left_m < 0 ? "right" : "left"}`;
  const height = height_m === null ? "Its height is found in flight." : `It is about ${metres(height_m)} tall.`;
  return (
    `${metres(width_m)} wide and ${metres(distance_m)} away. With room for error, it lies within ` +
    `${metres(target.radius_m)} of a point ${metres(target.ahead_m)} ahead${side}. ${height}`
  );
}

export class Boxing {
  #form = byId("connect-boxing");
  #box = new Box(() => this.#changed());
  #found = null;
  #timer = null;
  #turn = 0;

  constructor() {
    byId("connect-box-open").onclick = () => this.#open(true);
    byId("connect-box-cancel").onclick = () => this.#finish();
    byId("connect-screen").addEventListener("keydown", ({ key }) => {
      if (key === "Escape" && !this.#form.hidden) this.#finish();
    });
    this.#form.oninput = () => this.#changed();
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      if (!this.#found) return;
      const { target, height_m } = this.#found;
      app.plan = { ...app.plan, region: undefined, target, height_m: height_m ?? app.plan?.height_m };
      this.#finish();
    };
  }

  close() {
    this.#open(false);
  }

  #finish() {
    this.close();
    byId("connect-box-open").focus();
  }

  #open(open) {
    this.#form.hidden = !open;
    byId("connect-plan").hidden = open;
    this.#box.open = open;
  }

  #changed() {
    const turn = ++this.#turn;
    this.#found = null;
    byId("connect-box-use").disabled = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#locate(turn), SETTLE_MS);
  }

  async #locate(turn) {
    const length = byId("connect-length");
    if (!length.validity.valid) {
      if (length.value) return this.#say("Give a length from 0.1 to 100 m.", "warning");
      return this.#say("A picture has no scale, so give one length. A paced distance is best.", "quiet");
    }
    const body = { box: this.#box.edges, known: byId("connect-known").value, length_m: length.valueAsNumber };
    const { found, fault } = await api.post("drone/target", body).catch((error) => ({ fault: error.message }));
    if (turn !== this.#turn) return;
    this.#found = found;
    byId("connect-box-use").disabled = !found;
    this.#say(found ? inWords(found) : fault, found ? "" : "warning");
  }

  #say(text, tone) {
    setText(byId("connect-found"), text);
    byId("connect-found").className = tone;
  }
}
