// A survey's drones, each with its state, and the orders to the one that is chosen.
import { app } from "../app.js";
import { byId, element, setText, showAlert } from "../dom.js";
import { droneBadge } from "../drones.js";
import * as format from "../format.js";
import { batteryTone, STALE_S, stateOf } from "../status_words.js";

class Row {
  #state = element("b");
  #battery = element("span");
  #height = element("span");
  #detail = element("span", { className: "quiet drone-detail" });

  constructor(number, onclick) {
    const parts = [droneBadge(number), this.#state, this.#battery, this.#height, this.#detail];
    this.button = element("button", { type: "button", onclick }, ...parts);
    this.node = element("li", {}, this.button);
  }

  show(drone, isChosen) {
    const [status, member, ended] = ["status", "member", "ended"].map((type) => drone.latest(type));
    const ageS = status && drone.flying ? drone.age("status") + (status.telemetry_age_s ?? 0) : 0;
    const [state, detail, tone = ""] = inWords(status, ended, ageS);
    this.button.ariaPressed = isChosen;
    setText(this.#state, state);
    setText(this.#detail, detail || (member?.dropped_out ?? ""));
    setText(this.#battery, format.percent(status?.battery_pct == null ? null : status.battery_pct / 100));
    setText(this.#height, format.metres(drone.flying ? member?.position_m[2] : null));
    this.#state.className = tone;
    this.#battery.className = ageS > STALE_S || !drone.flying ? "quiet" : batteryTone(status?.battery_pct);
    this.#height.className = ageS > STALE_S ? "quiet" : "";
  }
}

function inWords(status, ended, ageS) {
  if (ended)
    return [
      ended.flew ? "Landed" : "Stayed down",
      ended.completed ? "" : ended.reason,
      ended.completed ? "" : "warning",
    ];
  if (!status) return ["Starting", ""];
  if (ageS > 2 * STALE_S) return ["No news", `It was ${status.phase} ${format.seconds(ageS)} ago.`, "warning"];
  return stateOf(status);
}

export class FleetPanel {
  /** The number of the drone whose picture and commands are shown, and which takes single orders. */
  chosen = 1;
  #rows = [];
  #onChosen;
  #orders = [...byId("fly-one").children];

  constructor(onChosen) {
    this.#onChosen = onChosen;
    for (const button of this.#orders) {
      button.onclick = () =>
        app.flight.order(button.value, this.chosen).catch((error) => showAlert(`That was not sent. ${error.message}`));
    }
  }

  show(flight, count) {
    if (this.chosen > count) this.chosen = 1;
    for (const row of this.#rows.splice(count)) row.node.remove();
    while (this.#rows.length < count) this.#addRow(this.#rows.length + 1);
    this.#rows.forEach((row, index) => row.show(flight.drone(index + 1), index + 1 === this.chosen));
    const drone = flight.drone(this.chosen);
    const [phase, isWatching] = [drone.latest("status")?.phase, flight.control === "taken"];
    byId("fly-one").parentNode.hidden = !flight.flying;
    setText(byId("fly-one-name"), `Only drone ${this.chosen}`);
    for (const button of this.#orders) {
      const isBarred = { resume: isWatching || phase !== "holding", return: isWatching }[button.value];
      button.disabled = !drone.flying || Boolean(isBarred);
      button.ariaLabel = `${button.textContent} drone ${this.chosen}`;
    }
  }

  #addRow(number) {
    const choose = () => {
      this.chosen = number;
      this.#onChosen();
    };
    this.#rows.push(new Row(number, choose));
    byId("fly-drones").append(this.#rows.at(-1).node);
  }
}
