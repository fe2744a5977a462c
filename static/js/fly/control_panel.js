// Who holds control, taking it and the sticks, and the motor cut.
import { api } from "../api.js";
import { app } from "../app.js";
import { holdToConfirm } from "../deliberate.js";
import { byId, setText, showAlert } from "../dom.js";

const HOLDERS = { mine: "This browser", free: "Nobody", taken: "Another browser" };
const CUT_AFTER_MS = 1500;

export class ControlPanel {
  #isManual = false;
  #drone;

  constructor() {
    const alert = (what) => (error) => showAlert(`${what} ${error.message}`);
    const take = () => api.put(`missions/${app.flight.missionId}/control`).catch(alert("Control was not taken."));
    byId("fly-take-free").onclick = take;
    holdToConfirm(byId("fly-take-over"), take);
    byId("fly-manual").onclick = () =>
      app.flight.order(this.#isManual ? "hold" : "manual").catch(alert("That was not sent."));
    holdToConfirm(
      byId("fly-cut"),
      () => app.flight.cutMotors(this.#drone).catch(alert("The motors were not cut.")),
      CUT_AFTER_MS,
    );
  }

  /** Of a survey, only the chosen `drone` has its motors cut. */
  show(flight, drone) {
    this.#drone = drone;
    setText(byId("fly-cut"), drone ? `Cut motors of ${drone}` : "Cut motors");
    const { control, flying } = flight;
    const status = flight.latest("status");
    this.#isManual = status?.phase === "manual";
    byId("fly-control").hidden = !flying;
    setText(byId("fly-holder"), flight.latest("control")?.holder === "script" ? "A script" : HOLDERS[control]);
    byId("fly-take-free").hidden = control !== "free";
    byId("fly-take-over").hidden = control !== "taken";
    const hasSticks = flight.kind === "scan" || Boolean(status?.steerable);
    Object.assign(byId("fly-manual"), { hidden: control !== "mine" || !hasSticks, disabled: !status?.steerable });
    setText(byId("fly-manual"), this.#isManual ? "Hand back" : "Take the sticks");
    byId("fly-keys").hidden = !(this.#isManual && control === "mine");
    byId("fly-control-note").hidden = !byId("fly-keys").hidden;
    setText(byId("fly-control-note"), note(control, status, hasSticks));
    byId("fly-cut").disabled = !(drone ? flight.drone(drone).flying : flying) || control === "taken";
  }
}

function note(control, status, hasSticks) {
  if (status?.phase === "taken over")
    return "meshpilot no longer steers a drone that its pilot or its failsafe has taken.";
  if (control === "taken") return "You are watching. Hold and Land work for everyone.";
  if (control === "free") return "The flight goes on by itself.";
  if (status?.steerable) return "By keys, gamepad or touch. Keep the drone in sight.";
  return hasSticks ? "The sticks can be taken between the opening climb and the way home." : "";
}
