// Connect: the drone on the ground, its video, the checklist and Start.
import { app } from "../app.js";
import { byId, element, setText } from "../dom.js";
import { hasGps } from "../drones.js";
import * as format from "../format.js";
import { isRig, showKind } from "../kinds.js";
import { Boxing } from "./boxing.js";
import { DroneLink } from "./drone_link.js";
import { Guide } from "./guide.js";
import { newFlight, resumedFlight } from "./job.js";
import { Launch } from "./launch.js";
import { followFix } from "./own_place.js";
import { RollCall } from "./roll_call.js";

export class Screen {
  #canvas = byId("connect-picture");
  #link = new DroneLink(
    () => this.#heard(),
    (picture) => this.#showPicture(picture),
  );
  #guide = new Guide(this.#link, (drone) => drone !== app.plan.drone && (app.plan = { ...app.plan, drone }));
  #roll = new RollCall(this.#link);
  #launch = new Launch(this.#link, this.#roll);
  #boxing = new Boxing();
  #isOpen = false;
  #resumedId = null;
  #loadedPlan = null;
  #isRig = false;
  #turn = 0;

  constructor() {
    byId("connect-edit").onclick = () => app.go("plan");
    byId("connect-new").onclick = () => app.go("connect");
    for (const change of ["plan", "missions"]) app.on(change, () => this.#isOpen && this.#load());
    // Another tab's edit raises no "plan" here, and Start must never fly the plan of before.
    addEventListener("storage", () => this.#isOpen && JSON.stringify(app.plan) !== this.#loadedPlan && this.#load());
    app.on("link", () => this.#isOpen && this.#render());
  }

  enter(id) {
    this.#isOpen = true;
    this.#resumedId = id;
    this.#boxing.close();
    byId("connect-edit").hidden = id !== null;
    byId("connect-new").hidden = id === null;
    this.#load();
    this.#link.start();
  }

  leave() {
    this.#isOpen = false;
    this.#turn++;
    this.#link.stop();
    this.#launch.job = null;
    this.#launch.render(); // Disabling Start calls off a press that has begun.
  }

  async #load() {
    const turn = ++this.#turn;
    const isResumed = this.#resumedId !== null;
    this.#loadedPlan = JSON.stringify(app.plan);
    this.#launch.job = null;
    if (!isResumed) this.#link.missionId = undefined;
    if (!isResumed) this.#choose(app.plan, false); // At once, so that Connect is pressed for the right drone.
    this.#render();
    const job = await (isResumed ? resumedFlight(this.#resumedId) : newFlight());
    if (turn !== this.#turn) return;
    this.#link.missionId = job.missionId;
    if (isResumed) this.#choose(job.plan, true);
    this.#link.minutes = job.minutes;
    this.#launch.job = job;
    this.#summarise(job);
    this.#render();
  }

  /** The rig is simulated and starts with its flight, so there is nothing to link to on the ground. */
  #choose(plan, isFixed) {
    this.#isRig = isRig(plan);
    if (plan.drone !== this.#link.drone || plan.kind !== "scan") this.#boxing.close();
    byId("connect-box-open").hidden = isFixed || hasGps(plan.drone); // A box is read with a Tello's lens and tilt.
    showKind(byId("connect-screen"), plan.kind);
    this.#link.choose(this.#isRig ? null : this.#roll.call(plan));
    this.#guide.showDrone(plan, isFixed);
  }

  #summarise({ title, figures, notes }) {
    const figure = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
    const note = ({ text, tone }) => element("p", { className: tone }, text);
    setText(byId("connect-plan-title"), title);
    byId("connect-figures").replaceChildren(...Object.entries(figures).map(figure));
    byId("connect-plan-notes").replaceChildren(...notes.map(note));
  }

  #showPicture(picture) {
    if (picture) {
      const { width, height } = picture;
      Object.assign(this.#canvas, { width, height }).getContext("2d").drawImage(picture, 0, 0);
      byId("connect-frame").style.setProperty("--aspect", width / height);
    }
    if (this.#canvas.hidden === !picture) return;
    this.#canvas.hidden = !picture;
    this.#render();
  }

  #heard() {
    const { drone, linked, status } = this.#link;
    const fix = linked && !format.isSimulated(drone) && this.#link.check("gps").verdict !== "fault" && status.fix;
    if (fix && this.#resumedId === null) followFix(fix, app.plan.drones?.indexOf(drone) ?? 0);
    setText(byId("connect-fix"), fix ? `It stands at ${format.place(fix)}, and takes off from there.` : "");
    this.#roll.step();
    this.#render();
  }

  #render() {
    this.#roll.render();
    this.#guide.render();
    this.#launch.render();
    byId("connect-box-open").disabled = this.#canvas.hidden;
    byId("connect-simulated").hidden = this.#canvas.hidden || !format.isSimulated(this.#link.drone ?? "");
    setText(byId("connect-note"), this.#canvas.hidden ? this.#whyNoPicture() : "");
  }

  #whyNoPicture() {
    const { drone, status, linked, connecting } = this.#link;
    if (status?.flying) return "The drone is flying. Its video is under Fly.";
    if (this.#isRig) return "The rig's four cameras show under Fly, once it has started.";
    if (app.flight?.running || !(linked || connecting)) return "The drone's video shows here once it is connected.";
    const hasFailed = (name) => this.#link.check(name).verdict === "fault";
    if (["ports", "wifi", "answer", "commands", "video"].some(hasFailed)) return "No video. Mend the step that failed.";
    return format.isSimulated(drone) ? "Starting the simulator…" : "Waiting for the drone's video…";
  }
}
