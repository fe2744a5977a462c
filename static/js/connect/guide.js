// The choice of a drone, and the steps that connect it.
import { app } from "../app.js";
import { byId, element, setText } from "../dom.js";
import { isSimulated } from "../format.js";
import { isRig, scenesFor } from "../kinds.js";
import { CheckList, gravest } from "./check_list.js";

const TELLO = "tello://";
const STEPS = [
  {
    checks: ["wifi"],
    title: "Join its Wi-Fi",
    hint: "Fit a charged battery and press the button on its side. Join TELLO-… on the station's computer.",
  },
  { checks: ["ports", "answer"], title: "Hear it answer", hint: "Close the Tello app on your phone." },
  { checks: ["commands"], title: "Activate it", hint: "A new Tello must meet the Tello phone app once." },
  { checks: ["telemetry"], title: "Receive its readings", hint: "If a firewall asks, let Python in." },
  { checks: ["video"], title: "Receive its video", hint: "Do not linger: it overheats after four idle minutes." },
  { checks: ["stance"], title: "Stand it level", hint: "On its take-off point, facing as the arrow of the plan does." },
];

export class Guide {
  #link;
  #steps = new CheckList(byId("connect-guide"));
  #choice = byId("connect-drone");
  #address = byId("connect-address");
  #offered = null;
  #isRig = false;

  /** `onChoose` gets the URL of the drone that the user picks. */
  constructor(link, onChoose) {
    this.#link = link;
    const choose = () => {
      const address = this.#address.value.trim().replace(/^tello:\/\//i, "") || this.#address.defaultValue;
      onChoose(this.#choice.value === TELLO ? TELLO + address : this.#choice.value);
    };
    this.#choice.onchange = this.#address.onchange = choose;
    byId("connect-form").onsubmit = (event) => {
      event.preventDefault();
      if (!this.#choice.disabled) choose();
      if (link.linked) link.disconnect();
      else link.connect();
      this.render();
    };
  }

  /** A mission that is resumed keeps its drone. */
  showDrone(plan, isFixed) {
    const { drone } = plan;
    this.#isRig = isRig(plan);
    this.#offer(scenesFor(app.station.scenes, plan));
    const value = isSimulated(drone) ? drone : TELLO;
    if (![...this.#choice.options].some((option) => option.value === value)) {
      this.#choice.append(element("option", { value }, `Simulated: ${drone.split(/[:\\/]/).at(-1)}`));
    }
    this.#choice.value = value;
    if (value === TELLO) this.#address.value = drone.replace(/^tello:\/\//i, "");
    byId("connect-address-field").hidden = value !== TELLO;
    this.#choice.disabled = this.#address.disabled = isFixed;
  }

  #offer(scenes) {
    if (scenes[0] === this.#offered) return;
    this.#offered = scenes[0];
    this.#choice.replaceChildren(
      ...(this.#isRig ? [] : [new Option("A real Tello", TELLO)]),
      ...scenes.map(({ name }) => new Option(`Simulated: ${name}`, `sim:${name}`)),
    );
  }

  render() {
    const link = this.#link;
    const simulated = isSimulated(link.drone ?? "");
    const isTaken = Boolean(link.status?.flying || app.flight?.running);
    const button = byId("connect-button");
    setText(button, link.linked ? "Disconnect" : "Connect");
    button.classList.toggle("primary", !link.linked);
    button.disabled = isTaken || !link.drone || !link.status || link.connecting;
    button.hidden = this.#isRig || (simulated && (link.linked || link.connecting || isTaken));
    byId("connect-guide").hidden = this.#isRig;
    setText(byId("connect-state"), link.failure ?? this.#stateInWords(simulated, isTaken));
    byId("connect-state").className = link.failure ? "fault" : "quiet";
    this.#steps.show(
      STEPS.map(({ checks, title, hint }) => {
        const { value, ...check } = gravest(checks.map((name) => link.check(name)));
        return { ...check, title, hint: simulated ? null : hint };
      }),
    );
  }

  #stateInWords(simulated, isTaken) {
    const { linked, connecting, status } = this.#link;
    if (isTaken) return "A mission is running. Connect when it has ended.";
    if (this.#isRig) return "The rig is simulated. It starts with the flight, which checks it before take-off.";
    if (!linked && !connecting && status?.drone) return `The station is linked to ${status.drone}. Connect ends that.`;
    if (simulated) return "It connects by itself.";
    return linked ? "The steps tick themselves." : "Connecting never starts the motors.";
  }
}
