// Resumes a scan that ended early. The card stands in the place of the mission's result while it is open.
import { api } from "./api.js";
import { byId } from "./dom.js";
import * as format from "./format.js";
import { Launch } from "./launch.js";

export class ResumeCard {
  #launch;
  #mission = null;
  #obstacle = null;

  constructor(station, onStarted) {
    const takeOff = () => api.resume(this.#mission.id).then(onStarted);
    this.#launch = new Launch(byId("resume-card"), station.resume_checklist, takeOff);
    byId("back-to-result").onclick = () => this.open(null);
  }

  /** With null it closes. The checklist is asked afresh each time. */
  open(mission) {
    this.#mission = mission;
    byId("resume-card").hidden = !mission;
    this.#launch.untick();
    this.#render();
    if (mission) byId("back-to-result").focus();
  }

  /** Closes, unless it is open for this mission and that can still be resumed. */
  keepOnlyFor(mission) {
    if (this.#mission && !(mission?.id === this.#mission.id && mission.resumable)) this.open(null);
  }

  /** Why nothing can start now; or null. */
  set obstacle(obstacle) {
    if (obstacle === this.#obstacle) return;
    this.#obstacle = obstacle;
    this.#render();
  }

  #render() {
    const simulated = this.#mission && format.isSimulated(this.#mission.request.drone);
    this.#launch.show({ reason: this.#obstacle, simulated });
  }
}
