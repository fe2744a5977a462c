// Everything that can leave the station. One press makes a file if need be, and then downloads it.
import { api } from "../api.js";
import { element, setText } from "../dom.js";
import { bytes, sentence } from "../format.js";
import { followJob, jobState } from "../jobs.js";
import { hasBuildings } from "../kinds.js";
import { SectionChooser } from "./section_chooser.js";

const OWN_FILES = {
  "report.html": "Report",
  "report.json": "Report, for programs",
  "cloud.ply": "Dense points",
  "poses.txt": "Camera poses",
  "journey.json": "Floor plan, path and key points",
  "routes.geojson": "Routes",
  "region.geojson": "Region",
  "flight.log": "Flight's output",
  "faults.log": "Faults",
  "video.h264": "Video",
  "rig.mjpeg": "The rig's pictures",
  "log.jsonl": "Telemetry and commands",
};

/** A button that names a download, with its progress and its failure under it. */
class Row {
  #size = element("span", { className: "export-size" });
  #about = element("span", { className: "quiet" });
  #note = element("span", { className: "quiet export-note" });
  #bar = element("progress", { max: 1, hidden: true });
  #fault = element("p", { className: "fault", role: "alert", hidden: true });
  isBusy = false;

  constructor(title, kind, onPress) {
    const tag = element("span", { className: "export-kind" }, kind);
    const parts = [element("b", {}, title), tag, this.#about, this.#size, this.#note];
    this.button = element("button", { type: "button" }, ...parts);
    this.button.onclick = () => this.work(onPress);
    this.#bar.ariaLabel = `Making ${title}`;
    this.node = element("li", { className: "export" }, this.button, this.#bar, this.#fault);
  }

  show({ about, size = null, note = null, unavailable = null }) {
    if (this.isBusy) return;
    this.button.disabled = Boolean(unavailable);
    setText(this.#about, unavailable ?? about);
    setText(this.#size, size === null ? "" : bytes(size));
    setText(this.#note, sentence(note ?? ""));
  }

  showJob(job) {
    setText(this.#about, jobState(job) ?? "Starting");
    Object.assign(this.#bar, { hidden: false, value: job.share });
  }

  /** The button stays enabled, so that the keyboard keeps its place. */
  async work(task) {
    if (this.isBusy) return;
    [this.isBusy, this.button.ariaBusy, this.#fault.hidden] = [true, "true", true];
    try {
      await task(this);
    } catch (error) {
      Object.assign(this.#fault, { textContent: error.message, hidden: false });
    }
    [this.isBusy, this.button.ariaBusy, this.#bar.hidden] = [false, null, true];
    this.node.dispatchEvent(new Event("settled", { bubbles: true }));
  }
}

/** Those of the mission's files that have a title, in the titles' order, flight by flight. */
function ownFiles({ files }) {
  const flightOf = ({ name }) => Number(name.match(/flight-(\d+)\//)?.[1] ?? 0);
  const partsOf = ({ name }) =>
    [...name.matchAll(/(flight|drone)-0*(\d+)\//g)].map(([, part, number]) => `${part} ${number}`);
  // A rig's video is empty, and the record's journey is the result's.
  const useful = files.filter(({ name, bytes }) => bytes > 0 && !name.endsWith("/journey.json"));
  return Object.entries(OWN_FILES)
    .flatMap(([own, title]) => useful.filter(({ name }) => name.split("/").at(-1) === own).map((file) => [file, title]))
    .map(([file, title]) => ({ ...file, title: [title, ...partsOf(file)].join(", ") }))
    .sort((one, other) => flightOf(one) - flightOf(other));
}

const group = (heading, ...parts) => element("section", { className: "group" }, element("h3", {}, heading), ...parts);
const list = (rows) => element("ul", { className: "export-list" }, ...rows.map((row) => row.node));

export class ExportsPanel {
  #root = element("div", { className: "exports" });
  #mission = null;
  #builtFor = null;
  #rows = new Map();
  #sections = null;
  #turn = 0;

  constructor(container) {
    container.append(this.#root);
    this.#root.addEventListener("settled", () => this.#refresh());
  }

  /** Takes the whole mission, as GET /missions/ID gives it, or null. */
  show(mission) {
    if (mission?.id !== this.#mission?.id) this.#say("");
    this.#mission = mission;
    return this.#refresh();
  }

  #say(text, className = "empty") {
    this.#builtFor = null;
    this.#root.replaceChildren(element("p", { className, hidden: !text }, text));
  }

  async #refresh() {
    const [mission, turn] = [this.#mission, ++this.#turn];
    if (!mission) return this.#say("Choose a mission to export it.");
    if (mission.status === "running") return this.#say("Its exports will be here when the mission has ended.");
    const offer = await api.get(`missions/${mission.id}/exports`).catch((error) => ({ error }));
    if (turn !== this.#turn) return;
    if (offer.error) return this.#say(offer.error.message, "fault");
    const key = JSON.stringify([mission.id, offer.has_model, mission.files.map(({ name }) => name)]);
    if (key !== this.#builtFor) this.#build(mission, offer);
    this.#builtFor = key;
    this.#sections.unit = offer.unit;
    for (const item of offer.items) {
      const row = this.#rows.get(item.format);
      row?.show({ about: item.summary, size: item.bytes, note: item.note, unavailable: item.unavailable });
      if (item.job) row?.work(() => followJob(item.job, (job) => row.showJob(job)));
    }
    for (const { name, bytes: size } of mission.files) this.#rows.get(name)?.show({ about: name, size });
    this.#rows.get("archive").show({ about: "For its Import screen", size: offer.archive.bytes });
  }

  #build(mission, offer) {
    this.#rows.clear();
    this.#sections = new SectionChooser(`${mission.id}/${mission.started_at}`);
    const add = (key, ...description) => this.#rows.set(key, new Row(...description)).get(key);
    const items = offer.has_model ? offer.items : [];
    const made = [...new Set(items.map(({ purpose }) => purpose))].map((purpose) => {
      const own = items.filter((item) => item.purpose === purpose);
      const rows = own.map((item) =>
        add(item.format, item.title, item.format, (row) => this.#fetch(mission, item, row)),
      );
      return group(purpose, list(rows), ...(own.some((item) => item.is_drawing) ? [this.#sections.node] : []));
    });
    const archive = add("archive", "The whole mission", "zip", () => api.download(offer.archive.url));
    const files = ownFiles(mission).map(({ name, title, url }) =>
      add(name, title, name.split(".").at(-1), () => api.download(url)),
    );
    const none = hasBuildings(mission)
      ? "Its outlines are downloaded under Buildings."
      : "This mission made no model to export.";
    this.#root.replaceChildren(
      ...(offer.has_model ? made : [element("p", { className: "quiet" }, none)]),
      group("For another station", list([archive])),
      ...(files.length ? [group("The mission's own files", list(files))] : []),
    );
  }

  /** Asks afresh what is ready, since another browser may have changed the mission. */
  async #fetch({ id }, { format, is_drawing: isDrawing }, row) {
    const drafting = isDrawing ? this.#sections.drafting : {};
    const find = async () => (await api.get(`missions/${id}/exports`)).items.find((item) => item.format === format);
    const isWanted = (item) => item.url && (!isDrawing || SectionChooser.same(item.drafting, drafting));
    let item = await find();
    if (item.unavailable) return;
    if (!isWanted(item)) {
      const job = await api.post(`missions/${id}/exports`, { format, ...drafting });
      row.showJob(job);
      await followJob(job, (latest) => row.showJob(latest));
      item = await find();
    }
    if (!isWanted(item)) throw new Error("The mission changed while this was being made. Press again.");
    await api.download(item.url);
  }
}
