// The station's jobs: those at work first, then those that wait, then the latest that have ended.
import { api } from "../api.js";
import { app } from "../app.js";
import { askFirst } from "../deliberate.js";
import { byId, element, setText, showAlert } from "../dom.js";
import * as format from "../format.js";
import { isUnfinished, jobState, makesMission, timeLeft } from "../jobs.js";

const [BUSY_POLL_MS, IDLE_POLL_MS] = [500, 4000];
const KINDS = { import: "Import", restore: "Archive", detect: "Buildings", export: "Export", edit: "Scale or crop" };

const rank = (job) => (!isUnfinished(job) ? 2 : job.stage ? 0 : 1);
const inOrder = (one, other) => rank(one) - rank(other) || (isUnfinished(one) ? one.id - other.id : other.id - one.id);

export class Queue {
  #rows = new Map();
  #timer = null;
  #turn = 0;

  /** Keeps the list up to date until `stop`. */
  async watch() {
    this.stop();
    const turn = this.#turn;
    const jobs = app.link === "up" ? await latestJobs().catch(() => null) : null;
    if (turn !== this.#turn) return;
    setText(byId("import-queue-fault"), jobs ? "" : "The station does not answer. Its jobs go on when it is back.");
    if (jobs) this.#render(jobs);
    this.#timer = setTimeout(() => this.watch(), !jobs || jobs.some(isUnfinished) ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  stop() {
    this.#turn += 1;
    clearTimeout(this.#timer);
  }

  /** Exports and edits show only until they are done, since Review has their results. */
  #render(all) {
    const jobs = all.filter((job) => makesMission(job) || !["done", "cancelled"].includes(job.status)).sort(inOrder);
    const [list, shown] = [byId("import-jobs"), new Set(jobs.map(({ id }) => id))];
    for (const [id, row] of this.#rows) if (!shown.has(id) && this.#rows.delete(id)) row.item.remove();
    const focused = list.contains(document.activeElement) ? document.activeElement : null;
    jobs.forEach((job, index) => {
      if (!this.#rows.has(job.id)) this.#rows.set(job.id, new Row(() => this.watch()));
      const row = this.#rows.get(job.id);
      row.show(job);
      if (list.children[index] !== row.item) list.insertBefore(row.item, list.children[index] ?? null);
    });
    if (document.activeElement === document.body) focused?.focus(); // Moving a row takes its focus.
    byId("import-no-jobs").hidden = jobs.length > 0;
  }
}

/** Asked for apart, so that a run of exports cannot push out an old import that failed or was retried. */
async function latestJobs() {
  const pages = await Promise.all([api.get("jobs?done=false&limit=200"), api.get("jobs?done=true&limit=30")]);
  return [...new Map(pages.flatMap(({ items }) => items).map((job) => [job.id, job])).values()];
}

class Row {
  #name = element("h3", { dir: "auto" });
  #kind = element("span", { className: "quiet" });
  #state = element("span", { role: "status" });
  #share = element("span", { className: "quiet" });
  #bar = element("progress", { max: 1, ariaLabel: "Progress" });
  #reason = element("p");
  #times = element("span", { className: "quiet" });
  #open = element("a");
  #act = element("button", { type: "button", onclick: () => this.#tell(isUnfinished(this.#job) ? "cancel" : "retry") });
  #delete = element("button", { type: "button", className: "link", onclick: () => this.#askToDelete() }, "Delete");
  #job = null;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    const line = (className, ...parts) => element("div", { className }, ...parts);
    const [title, state] = [line("between", this.#name, this.#kind), line("between", this.#state, this.#share)];
    const foot = line("import-job-foot", this.#times, this.#open, this.#delete, this.#act);
    this.item = element("li", {}, title, state, this.#bar, this.#reason, foot);
  }

  show(job) {
    if (this.#job && isUnfinished(this.#job) && !isUnfinished(job)) app.emit("missions");
    this.#job = job;
    const [isBusy, isDone, hasBegun] = [isUnfinished(job), job.status === "done", job.elapsed_s > 0];
    const [word, tone] = isBusy ? [jobState(job), ""] : ending(job);
    setText(this.#name, job.mission_name);
    setText(this.#kind, KINDS[job.kind] ?? job.kind);
    setText(this.#state, word);
    this.#state.className = tone;
    setText(this.#share, isBusy && hasBegun ? format.percent(job.share) : "");
    Object.assign(this.#bar, { value: job.share, hidden: !isBusy || !hasBegun, className: job.status });
    setText(this.#reason, (job.status === "failed" ? job.reason : job.result?.reason) ?? "");
    const left = job.status === "running" && job.left_s !== null ? ` · ${timeLeft(job.left_s)}` : "";
    const elapsed = job.elapsed_s < 60 ? `${Math.floor(job.elapsed_s)} s` : format.duration(job.elapsed_s);
    setText(this.#times, hasBegun ? `${elapsed}${isBusy ? " so far" : ""}${left}` : "");
    Object.assign(this.#open, { href: `#review/${job.mission_id}`, hidden: !isDone });
    setText(this.#open, job.kind === "detect" ? "Open the picture" : "Open the model");
    setText(this.#act, isBusy ? "Cancel" : "Retry");
    this.#act.hidden = isDone;
    const mayDelete = makesMission(job) && !isBusy && !isDone;
    if (!mayDelete) this.item.querySelector(".question button")?.click();
    this.#delete.hidden = !mayDelete || Boolean(this.item.querySelector(".question"));
  }

  async #tell(order) {
    if (this.#act.ariaBusy) return;
    this.#act.ariaBusy = "true";
    await api.post(`jobs/${this.#job.id}/${order}`).then((job) => this.show(job), (error) => showAlert(error.message));
    this.#act.ariaBusy = null;
    this.#onChange();
  }

  async #askToDelete() {
    if (!(await askFirst(this.#delete, "Delete this mission and its uploaded footage?", "Delete"))) return;
    await api.delete(`missions/${this.#job.mission_id}`).catch((error) => showAlert(error.message));
    app.emit("missions");
    this.#onChange();
  }
}

function ending({ status, kind, result }) {
  if (status !== "done") return status === "failed" ? ["Failed", "fault"] : ["Cancelled", "quiet"];
  if (kind === "restore") return ["Restored", "good"];
  return result?.status === "partial" ? ["Done, in part", "warning"] : ["Done", "good"];
}
