// The pre-flight checklist, and Start, which says why while it is disabled.
import { app } from "../app.js";
import { holdToConfirm } from "../deliberate.js";
import { byId, element, setText } from "../dom.js";
import { hasGps } from "../drones.js";
import { isSimulated } from "../format.js";
import { isRig } from "../kinds.js";
import { expectFlight } from "../live.js";
import { CheckList } from "./check_list.js";

const TICKS_KEY = "meshpilot.ticks";
const TICKS_LAST_MS = 10 * 60_000; // People and wind come and go.
const TITLES = { battery: "Battery", heat: "Heat", video: "Video", light: "Light", disk: "Disk" };

export class Launch {
  #link;
  #roll;
  #measured = new CheckList(byId("connect-measured"));
  #job = null;
  #key = null;
  #questions = null;
  #starting = false;
  #refusal = null;

  constructor(link, roll) {
    [this.#link, this.#roll] = [link, roll];
    byId("connect-screen").querySelector(".details").oninput = () => {
      const ticks = this.#boxes.map((box) => box.checked);
      const kept = { key: this.#key, ticks, manual: byId("connect-manual").checked, atMs: Date.now() };
      sessionStorage.setItem(TICKS_KEY, JSON.stringify(kept));
      this.#refusal = null;
      this.render();
    };
    holdToConfirm(byId("connect-start"), () => this.#start());
    app.on("items", () => {
      if (!app.flight.latest("mission") || !app.flight.flying) return;
      this.#untick(); // Whoever started it.
      roll.forget();
    });
  }

  /** Null while the job is being fetched, so that an old plan cannot be started. */
  set job(job) {
    this.#job = job;
    if (job && (job.key !== this.#key || job.questions.join() !== this.#questions)) this.#ask(job);
  }

  render() {
    const link = this.#link;
    if (!this.#kept && this.#boxes.some((box) => box.checked)) this.#untick();
    const own = Object.keys(TITLES).filter((name) => name !== "heat" || !hasGps(link.drone));
    const names = isRig(this.#job?.plan) ? ["disk"] : own;
    const checks = names.map((name) => ({ value: null, ...link.check(name), title: TITLES[name] }));
    const { verdict, value } = this.#job?.fence ?? { verdict: "unknown", value: null };
    this.#measured.show([
      // The guide has the video's mend, and the plan has the fence's.
      ...checks.map((check) => (check.name === "video" ? { ...check, cause: null, mend: null, command: null } : check)),
      { title: "Plan inside the fence", verdict, value },
    ]);
    const obstacle = this.#obstacle();
    const isFault = obstacle ? obstacle.isFault : this.#refusal;
    setText(byId("connect-why"), obstacle?.text ?? this.#refusal ?? this.#whatHappens());
    byId("connect-why").className = isFault ? "fault" : obstacle ? "quiet" : "";
    byId("connect-mode").hidden = Boolean(this.#job?.resumes);
    setText(byId("connect-start"), `Hold to ${this.#job?.resumes ? "resume" : "start"}`);
    byId("connect-start").disabled = Boolean(obstacle);
  }

  get #boxes() {
    return [...byId("connect-asked").querySelectorAll("input")];
  }

  get #kept() {
    const kept = JSON.parse(sessionStorage.getItem(TICKS_KEY));
    return kept?.key === this.#key && Date.now() - kept.atMs < TICKS_LAST_MS ? kept : null;
  }

  #ask({ key, questions }) {
    [this.#key, this.#questions] = [key, questions.join()];
    const kept = this.#kept;
    if (kept) byId("connect-manual").checked = kept.manual;
    else this.#untick();
    const box = (index) => element("input", { type: "checkbox", checked: Boolean(kept?.ticks[index]) });
    const labels = questions.map((question, index) => element("label", { className: "tick" }, box(index), question));
    byId("connect-asked").replaceChildren(...labels);
  }

  #untick() {
    sessionStorage.removeItem(TICKS_KEY);
    this.#boxes.forEach((box) => (box.checked = false));
    this.#refusal = null;
  }

  #obstacle() {
    const { status, linked, connecting, failure } = this.#link;
    const needsLink = !isRig(this.#job?.plan);
    const fault = (linked ? status.checks : [this.#link.check("disk")]).find(({ verdict }) => verdict === "fault");
    const unticked = this.#boxes.filter((box) => !box.checked).length;
    if (this.#starting) return { text: "Starting…" };
    if (app.link !== "up") return { text: "The station does not answer. Check that it still runs.", isFault: true };
    if (status?.flying || app.flight?.running) return { text: "A mission is still running." };
    if (!this.#job) return { text: "Checking the plan…" };
    if (failure) return { text: "The drone could not be connected.", isFault: true };
    if (fault) return { text: `${fault.cause}.`, isFault: true };
    if (needsLink && !linked) return { text: connecting ? "Connecting…" : "Connect the drone first." };
    if (this.#job.obstacle) return { text: this.#job.obstacle, isFault: this.#job.fence.verdict === "fault" };
    if (needsLink && !status.ready) return { text: "Measuring…" };
    if (this.#roll.unchecked)
      return { text: `Drone ${this.#roll.unchecked} has not passed its checks. Press it in the list.` };
    return unticked ? { text: `Go through the checklist: ${unticked} to go.` } : null;
  }

  get #manual() {
    return this.#job.resumes ? this.#job.manual : this.#job.plan.kind === "scan" && byId("connect-manual").checked;
  }

  #whatHappens() {
    const then = this.#manual ? ", then waits for your sticks" : "";
    const { drone, kind } = this.#job.plan;
    const takesOff = kind === "survey" ? "drones take off" : `drone takes off${then}`;
    return isSimulated(drone) ? `The simulated ${takesOff}.` : `The real ${takesOff}. Stand clear.`;
  }

  async #start() {
    this.#starting = true;
    this.render();
    try {
      const { id, starts, kind } = await this.#job.start(this.#manual);
      this.#untick();
      expectFlight(id, starts, kind);
      app.go("fly");
    } catch (error) {
      this.#refusal = error.message;
    } finally {
      this.#starting = false;
      this.render();
    }
  }
}
