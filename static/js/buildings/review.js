// An aerial picture or a survey under Review: its buildings on the map, the search for them, and what can follow.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, setText } from "../dom.js";
import { MAVLINK, readDrone, withoutOptions } from "../drones.js";
import * as format from "../format.js";
import { followJob, isUnfinished, jobState, timeLeft } from "../jobs.js";
import { draft } from "../plan/draft.js";
import { siteOf, withPicture } from "../plan/plan_body.js";
import { RouteDownload } from "../route_download.js";
import { boundsOf } from "../views/base_layer.js";
import { baseMaps, GRID } from "../views/base_maps.js";
import { MapView } from "../views/map_view.js";
import { frameAt } from "../views/mission_frame.js";
import { Corrections, fetchBuildings } from "./corrections.js";
import { BuildingsEditor } from "./editor.js";

const NO_PLACE = "This photo has no place on the Earth, so it can be outlined but not flown. Open a GeoTIFF for that.";

const part = (name) => byId(`buildings-${name}`);
const rounded = (value, digits) => Number(value.toFixed(digits));

/** Between the API's outlines and the map, on which a photo with no place lies east and south of 0, 0. */
function unitsOf({ units, picture }) {
  const deg = picture?.pixel_deg;
  if (units === "degrees")
    return { toMap: (corner) => corner, toStored: (corner) => corner.map((at) => rounded(at, 9)) };
  return {
    toMap: ([x, y]) => [x * deg, -y * deg],
    toStored: ([lng, lat]) => [rounded(lng / deg, 2), rounded(-lat / deg, 2)],
  };
}

export class BuildingsReview {
  #view = new MapView(byId("review-buildings-map"));
  #editor = new BuildingsEditor(this.#view, () => this.#changed());
  #routes = new RouteDownload(part("routes").lastElementChild);
  #mission = null;
  #fetched = null;
  #corrections = null;
  #framed = null; // The mission whose map is shown, and its extent.
  #extent = [];
  #refresh;

  /** `refresh` has the mission fetched and shown again. */
  constructor(refresh) {
    this.#refresh = refresh;
    const actions = {
      fit: () => this.#extent.length && this.#view.fit(this.#extent),
      scan: () => this.#scan(),
      survey: () => this.#survey(),
      download: async () => (await this.#corrections.save()) && api.download(`${this.#path}/buildings/file`),
      again: () => api.post(`${this.#path}/detect`).then(() => app.emit("missions")),
    };
    for (const [name, act] of Object.entries(actions)) part(name).onclick = () => this.#tried(act);
  }

  get #path() {
    return `missions/${this.#mission.id}`;
  }

  clear() {
    this.#mission = this.#fetched = this.#corrections = this.#framed = null;
    this.#extent = [];
    this.#view.showPicture(frameAt({ lat: 0, lng: 0 }), GRID);
    this.#editor.start([], { hasScale: true });
    for (const name of ["fault", "saved", "note"]) setText(part(name), "");
    part("work").hidden = part("routes").hidden = true;
  }

  pause() {
    this.#editor.stop();
  }

  /** While its buildings are being looked for, it follows that until `signal` is aborted. */
  async show(mission, signal) {
    [this.#mission, part("work").hidden] = [mission, true];
    await this.#tried(() => this.#load(signal), signal);
    if (mission.kind !== "picture" || mission.status !== "running") return;
    const { items } = await api.get(`jobs?mission_id=${mission.id}`, signal);
    const ended = () => signal.aborted || app.emit("missions");
    this.#follow(items.find(isUnfinished), signal).then(ended, ended);
  }

  async #load(signal) {
    const mission = this.#mission;
    const fetched = await fetchBuildings(mission, signal);
    const layout = mission.kind === "survey" ? await api.get(`${this.#path}/plan`, signal) : null;
    if (layout) await baseMaps.refresh();
    signal.throwIfAborted();
    const { toMap, toStored } = unitsOf(fetched);
    const items = fetched.items.map((item) => ({ ...item, outline: item.outline.map(toMap) }));
    const isShown = () => mission.id === this.#mission?.id;
    this.#fetched = fetched;
    this.#corrections = new Corrections(
      mission,
      { ...fetched, items },
      {
        toStored,
        onState: (text, className = "quiet") =>
          isShown() && Object.assign(part("saved"), { textContent: text, className }),
        onConflict: (text) => isShown() && this.#refresh().then(() => setText(part("fault"), text)),
      },
    );
    if (layout || (fetched.picture && this.#framed !== mission.id)) this.#frame(layout, fetched.picture);
    this.#editor.start(items, { hasScale: fetched.units === "degrees" });
  }

  #frame(layout, picture) {
    const { id, request } = this.#mission;
    byId("review-buildings-map").classList.toggle("no-scale", this.#fetched.units === "pixels");
    if (layout) {
      this.#view.showMission(layout, request.drone, baseMaps.pictureOf(request.buildings_from));
      this.#routes.show({ path: `${this.#path}/route`, drones: layout.routes.map(({ drone }) => drone) });
      part("routes").hidden = !layout.routes.length;
    } else {
      const bounds = boundsOf(picture.basemap);
      this.#view.showPicture(frameAt(bounds.getCenter()), picture.basemap);
      this.#view.fit([bounds.getSouthWest(), bounds.getNorthEast()]);
    }
    [this.#framed, this.#extent] = [id, this.#view.extent];
  }

  /** The picture is shown as soon as the job has opened it. */
  async #follow(job, signal) {
    if (!job) return;
    let stage = null;
    part("stop").onclick = () => this.#tried(() => api.post(`jobs/${job.id}/cancel`));
    await followJob(job, (now) => {
      signal.throwIfAborted();
      if (now.stage !== stage && !this.#fetched?.picture) this.#tried(() => this.#load(signal), signal);
      stage = now.stage;
      setText(part("stage"), jobState(now) ?? "Starting");
      setText(part("left"), now.status === "running" && now.left_s !== null ? timeLeft(now.left_s) : "");
      [part("share").value, part("work").hidden] = [now.share, false];
    });
  }

  #changed() {
    const [{ buildings, chosen }, mission, fetched] = [this.#editor, this.#mission, this.#fetched];
    this.#corrections?.keep(buildings);
    const [isOpen, isPlaced] = [Boolean(mission && this.#framed === mission.id), fetched?.units === "degrees"];
    const isAtWork = mission?.status === "running";
    const sure = buildings.filter(({ confidence }) => confidence >= app.station.survey.sure).length;
    setText(
      part("count"),
      isOpen && (fetched.searched || buildings.length) ? format.found(sure, buildings.length) : "",
    );
    setText(part("note"), isOpen && !isPlaced ? NO_PLACE : "");
    setText(part("download"), `Download as ${isPlaced || !isOpen ? "GeoJSON" : "COCO"}`);
    setText(part("scan"), chosen ? "Scan this building" : "Choose a building to scan it");
    part("scan").disabled = !(chosen && isPlaced);
    part("scan").hidden = isOpen && !isPlaced;
    part("survey").hidden = part("again").hidden = mission?.kind !== "picture";
    part("survey").disabled = !isOpen || !isPlaced || isAtWork;
    part("again").disabled = !isOpen || isAtWork;
    part("add").disabled = part("download").disabled = !isOpen;
  }

  async #scan() {
    const { id, name, request } = this.#mission;
    const { buildings, chosen } = this.#editor;
    const plan = await api.post(`${this.#path}/buildings/scan`, { outline: chosen.outline });
    // The station leaves out the drone's passwords, which the plan on the screen may still have.
    const own = [draft.site.drone, ...draft.site.others].filter((url) => readDrone(url).scheme === MAVLINK);
    const isMeant = (url) => !plan.drone || withoutOptions(url) === withoutOptions(plan.drone);
    const drone = own.find(isMeant) ?? plan.drone ?? MAVLINK;
    await baseMaps.refresh();
    const picture = baseMaps.pictureOf(request.buildings_from ?? id);
    if (picture) baseMaps.choose(picture.id);
    const title = `Building ${buildings.indexOf(chosen) + 1} of ${name}`;
    draft.edit(siteOf({ ...plan, drone, name: title.slice(0, byId("plan-name").maxLength).toWellFormed() }));
    app.go("plan");
  }

  async #survey() {
    const { basemap } = this.#fetched.picture;
    if (!(await this.#corrections.save())) return;
    await baseMaps.refresh();
    baseMaps.choose(basemap.id);
    draft.edit(withPicture(draft.site, basemap));
    app.go("plan");
  }

  async #tried(act, signal = null) {
    setText(part("fault"), "");
    try {
      await act();
    } catch (error) {
      if (signal?.aborted) return;
      if (error.status === undefined) throw error;
      setText(part("fault"), error.message);
    }
  }
}
