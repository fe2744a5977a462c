// What Review shows of one mission: its model with the tools on it, its replay and its tabs.
import { api, ApiError } from "../api.js";
import { BuildingsReview } from "../buildings/review.js";
import { byId, setText } from "../dom.js";
import { followJob, isUnfinished, jobState, timeLeft } from "../jobs.js";
import { hasBuildings, KINDS, showKind } from "../kinds.js";
import { CropPanel } from "./crop_panel.js";
import { ExportsPanel } from "./exports_panel.js";
import { GotoMap, gotoFacts, gotoOf } from "./goto_map.js";
import { MeasurePanel } from "./measure_panel.js";
import { PhotoFinder } from "./photo_finder.js";
import { PhotoInset } from "./photo_inset.js";
import { Picker } from "./picker.js";
import { Replay } from "./replay.js";
import { showReport, surveyFacts } from "./report_panel.js";
import { Sketch } from "./sketch.js";
import { Tabs } from "./tabs.js";
import { TrackLayer } from "./track_layer.js";
import { Viewer } from "./viewer.js";

const BUSY = "Another change to the model is under way. Wait for it.";

function whyNoModel(mission) {
  const { status, kind } = mission;
  if (status === "running") return `The ${KINDS[kind].makes ?? "model"} comes when the mission ends.`;
  if (status === "failed" || gotoOf(mission)) return "No model was made.";
  return "mesh.glb is missing from this mission's folder. Run its job again.";
}

export class Result {
  missionId = null;
  #viewer = new Viewer();
  #sketch = new Sketch(this.#viewer);
  #picker = new Picker(this.#viewer.view, this.#viewer.model);
  #inset = new PhotoInset();
  #finder = new PhotoFinder(this.#inset, this.#sketch);
  #replay = new Replay(new TrackLayer(this.#viewer), this.#inset);
  #map = new GotoMap(() => this.#replay.pause());
  #actions = { edit: (...request) => this.#edit(...request), onToolChange: () => this.#handTool() };
  #measure = new MeasurePanel(this.#viewer.view, this.#sketch, this.#actions);
  #crop = new CropPanel(this.#viewer, this.#sketch, this.#actions);
  #exports = new ExportsPanel(byId("review-export"));
  #tabs = new Tabs((name) => this.#openTab(name));
  #buildings = null; // Most missions have none, so it is built for the first that has.
  #refresh;
  #mission = null;
  #version = null; // Of what is shown or being loaded. While it stays the same, nothing heavy is fetched again.
  #loading = new AbortController();
  #loaded = null;
  #turn = 0;

  /** `refresh` fetches the mission again, and shows it here. */
  constructor(refresh) {
    this.#refresh = refresh;
  }

  clear(note) {
    this.#turn++;
    this.#restart(null);
    this.missionId = this.#mission = null;
    this.#dropModel(note);
    this.#map.clear();
    this.#buildings?.clear();
    byId("review-screen").classList.remove("shows-buildings");
    this.#replay.show(null, null);
    this.#tabs.offer([]);
  }

  pause() {
    this.#buildings?.pause();
    this.#replay.pause();
    if (this.#mission?.status === "running") this.#restart(null); // Nobody is watching its progress.
  }

  async show(mission) {
    if (mission.id !== this.missionId) this.clear("");
    [this.missionId, this.#finder.missionId, this.#mission] = [mission.id, mission.id, mission];
    const [turn, problems] = [++this.#turn, new Set()];
    const hasMesh =
      ["complete", "partial"].includes(mission.status) && mission.files.some(({ name }) => name === "mesh.glb");
    const facts = hasMesh ? await tried(api.get(`missions/${mission.id}/model`), problems) : null;
    if (turn !== this.#turn) return;
    const version = JSON.stringify([mission.status, mission.ended_at, facts?.revision]);
    if (version !== this.#version) this.#loaded = this.#load(mission, facts, problems, this.#restart(version));
    else if (facts && this.#viewer.model.box) await tried(this.#measure.show(mission.id, facts, this.#loading.signal));
    if (this.#tabs.open === "export") this.#exports.show(mission);
    await this.#loaded;
  }

  #restart(version) {
    this.#loading.abort();
    [this.#version, this.#loading] = [version, new AbortController()];
    byId("review-work").hidden = true;
    return this.#loading.signal;
  }

  /** A part that cannot be read is named in the report, and the others are still shown. */
  async #load(mission, facts, problems, signal) {
    const get = (path) => tried(api.get(path, signal), problems);
    this.#finder.cancel();
    if (!facts) this.#dropModel([...problems][0] ?? whyNoModel(mission));
    else if (!this.#viewer.model.box) this.#viewer.clear("Loading the model…");
    try {
      const isFlying = mission.kind === "survey" && mission.status === "running";
      byId("review-screen").classList.toggle("shows-buildings", hasBuildings(mission) && !isFlying);
      if (hasBuildings(mission) && !isFlying) return await this.#loadBuildings(mission, get, signal);
      if (mission.status === "running") {
        this.#map.clear();
        this.#replay.show(null, null);
        this.#tabs.offer([]);
      } else {
        const checks = (facts || mission.report?.goto) && (await get(`missions/${mission.id}/checks`));
        const flown = gotoOf(mission) ? await this.#loadMap(mission, get, Boolean(facts)) : null;
        const describe = () => showReport(mission, checks?.items ?? [], [...problems], flown);
        describe();
        this.#tabs.offer(facts ? ["report", "measure", "crop", "export"] : ["report", "export"]);
        if (facts) await this.#loadModel(mission, facts, problems, signal);
        this.#replay.show(mission.id, await get(`missions/${mission.id}/timeline`));
        if (problems.size) describe();
      }
      const jobs = await get(`jobs?mission_id=${mission.id}`);
      const changes = jobs?.items.filter(({ kind }) => kind !== "export") ?? [];
      const job = changes.find(isUnfinished);
      if (job) this.#follow(job, signal).catch(() => signal.aborted || this.#refresh());
      else if (changes.length) this.#refresh(); // One may have ended while all this was fetched.
    } catch (error) {
      if (signal.aborted) return;
      this.#version = null; // The station did not answer, so the next refresh tries again.
      throw error;
    }
  }

  async #loadBuildings(mission, get, signal) {
    const isSurvey = mission.kind === "survey";
    this.#buildings ??= new BuildingsReview(() => {
      this.#version = null;
      return this.#refresh();
    });
    showKind(byId("review-buildings-map"), mission.kind);
    this.#tabs.offer(isSurvey ? ["buildings", "report", "export"] : ["buildings", "export"]);
    await this.#buildings.show(mission, signal);
    if (isSurvey)
      showReport(mission, (await get(`missions/${mission.id}/checks`))?.items ?? [], [], surveyFacts(mission));
  }

  /** Gives the facts of its flight. With no map, the model's view and the replay keep the stage. */
  async #loadMap(mission, get, hasModel) {
    const map = await get(`missions/${mission.id}/map`);
    if (map) this.#map.show(mission, map, hasModel);
    return map && gotoFacts(mission, map);
  }

  async #loadModel(mission, facts, problems, signal) {
    try {
      await this.#viewer.show(mission, facts, signal);
    } catch (error) {
      if (signal.aborted || !error.status) throw error;
      this.#tabs.offer(["report", "export"]);
      return this.#dropModel(error.message);
    }
    this.#crop.show(facts);
    await tried(this.#measure.show(mission.id, facts, signal), problems);
  }

  #dropModel(note) {
    this.#finder.cancel();
    this.#measure.clear();
    this.#crop.show(null);
    this.#viewer.clear(note);
  }

  async #edit(method, path, body) {
    if (!byId("review-work").hidden) throw new Error(BUSY);
    const { signal } = this.#loading;
    const job = await api[method](`missions/${this.missionId}/${path}`, body);
    await this.#follow(job, signal).catch((error) => signal.aborted || Promise.reject(error));
  }

  /** Shows a job's progress in the view, and then its outcome. */
  async #follow(job, signal) {
    try {
      await followJob(job, (now) => {
        signal.throwIfAborted();
        const hasEstimate = now.status === "running" && now.left_s !== null;
        setText(byId("review-work-title"), job.kind === "edit" ? "Changing the model" : "Importing");
        setText(byId("review-work-stage"), jobState(now) ?? "Starting");
        setText(byId("review-work-left"), hasEstimate ? timeLeft(now.left_s) : "");
        byId("review-work-share").value = now.share ?? 0;
        byId("review-work").hidden = false;
      });
    } finally {
      if (!signal.aborted) byId("review-work").hidden = true;
    }
    await this.#refresh();
  }

  #openTab(name) {
    if (name !== "measure") this.#measure.tool.choose(null);
    if (["measure", "crop"].includes(name)) this.#map.turnTo("model");
    if (name === "export") this.#exports.show(this.#mission);
    this.#measure.list.isDrawn = name !== "crop";
    this.#crop.isOpen = name === "crop";
    this.#handTool();
  }

  #handTool() {
    const { tool } = this.#measure;
    this.#picker.tool = tool.isActive ? tool : this.#tabs.open === "crop" ? null : this.#finder;
    if (tool.isActive || this.#tabs.open === "crop") this.#finder.cancel();
  }
}

/** Gives null for a refusal, and adds its message to `problems`. Any other failure is thrown. */
function tried(request, problems = new Set()) {
  return request.catch((error) => {
    if (!(error instanceof ApiError && error.status)) throw error;
    problems.add(error.message);
    return null;
  });
}
