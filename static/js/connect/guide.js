// The choice of a drone, and the steps that connect it.
import { app } from "../app.js";
import { byId, setText } from "../dom.js";
import { DronePicker } from "../drone_picker.js";
import { hasGps, withoutOptions } from "../drones.js";
import { isSimulated } from "../format.js";
import { isRig } from "../kinds.js";
import { CheckList, gravest } from "./check_list.js";

const JOIN_ITS_WIFI = "Fit a charged battery and press the button on its side. Join TELLO-… on the station's computer.";
const JOIN_THE_ROUTER = "Put it in station mode, on the same router as the station's computer.";
const telloSteps = (isFleet) => [
  { checks: ["wifi"], title: "Join its Wi-Fi", hint: isFleet ? JOIN_THE_ROUTER : JOIN_ITS_WIFI },
  { checks: ["ports", "answer"], title: "Hear it answer", hint: "Close the Tello app on your phone." },
  { checks: ["commands"], title: "Activate it", hint: "A new Tello must meet the Tello phone app once." },
  { checks: ["telemetry"], title: "Receive its readings", hint: "If a firewall asks, let Python in." },
  { checks: ["video"], title: "Receive its video", hint: "Do not linger: it overheats after four idle minutes." },
  { checks: ["stance"], title: "Stand it level", hint: "On its take-off point, facing as the arrow of the plan does." },
];
const MAVLINK_STEPS = [
  {
    checks: ["ports", "answer"],
    title: "Hear it answer",
    hint: "Close other ground stations, or have one forward MAVLink.",
  },
  { checks: ["failsafe"], title: "Check its failsafe", hint: "It must return or land by itself if this link is lost." },
  { checks: ["stance"], title: "Stand it level", hint: "Disarmed, in the open. It takes off from where it stands." },
  { checks: ["telemetry"], title: "Receive its readings", hint: "If a firewall asks, let Python in." },
  {
    checks: ["gps"],
    title: "Wait for GPS",
    hint: "A first fix takes a minute or two, and RTK longer.",
    showsValue: true,
  },
  { checks: ["video"], title: "Receive its video", hint: "Give its video address, unless it names one itself." },
  { checks: ["camera"], title: "Know its camera", hint: "Its field of view, and whether it has a gimbal." },
];

export class Guide {
  #link;
  #steps = new CheckList(byId("connect-guide"));
  #picker;
  #plan = {};

  /** `onChoose` gets the URL of the drone that the user picks. */
  constructor(link, onChoose) {
    this.#link = link;
    const choose = () => onChoose(this.#picker.urlOrUsual);
    this.#picker = new DronePicker("connect", (field, act) => (field.onchange = act), choose);
    byId("connect-form").onsubmit = (event) => {
      event.preventDefault();
      if (!byId("connect-drone").disabled) choose();
      if (link.linked) link.disconnect();
      else link.connect();
      this.render();
    };
  }

  /** A mission that is resumed keeps its drone, and a fleet's are named under Plan. */
  showDrone(plan, isFixed) {
    this.#plan = plan;
    byId("connect-picker").hidden = Boolean(plan.drones);
    this.#picker.show(plan, { isFixed: isFixed || Boolean(plan.drones) });
  }

  render() {
    const [link, plan] = [this.#link, this.#plan];
    const simulated = isSimulated(link.drone ?? "");
    const isTaken = Boolean(link.status?.flying || app.flight?.running);
    const button = byId("connect-button");
    setText(button, link.linked ? "Disconnect" : "Connect");
    button.classList.toggle("primary", !link.linked);
    button.disabled = isTaken || !link.drone || !link.status || link.connecting;
    button.hidden = isRig(plan) || (simulated && (link.linked || link.connecting || isTaken));
    byId("connect-guide").hidden = isRig(plan);
    setText(byId("connect-state"), link.failure ?? this.#stateInWords(simulated, isTaken));
    byId("connect-state").className = link.failure ? "fault" : "quiet";
    this.#steps.show(
      (hasGps(link.drone) ? MAVLINK_STEPS : telloSteps(plan.drones?.length > 1)).map(
        ({ checks, title, hint, showsValue }) => {
          const { value, ...check } = gravest(checks.map((name) => link.check(name)));
          return { ...check, title, hint: simulated ? null : hint, value: (showsValue && value) || undefined };
        },
      ),
    );
  }

  #stateInWords(simulated, isTaken) {
    const { linked, connecting, status } = this.#link;
    if (isTaken) return "A mission is running. Connect when it has ended.";
    if (isRig(this.#plan)) return "The rig is simulated. It starts with the flight, which checks it before take-off.";
    if (!linked && !connecting && status?.drone)
      return `The station is linked to ${withoutOptions(status.drone)}. Connect ends that.`;
    if (simulated) return "It connects by itself.";
    return linked ? "The steps tick themselves." : "Connecting never starts the motors.";
  }
}
