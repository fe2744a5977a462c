// The Fly screen's progress, coverage, command log and video.
import { byId, element, setText } from "../dom.js";
import * as format from "../format.js";

const STEP_OF_PHASE = { connecting: 0, "taking off": 0, climbing: 1, scanning: 2, returning: 3, landing: 4, landed: 5 };
const STALE_VIDEO_S = 2;

export class FlightPanel {
  #firstStampS = null;
  #step = 0;

  clear() {
    [this.#firstStampS, this.#step] = [null, 0];
    byId("commands").replaceChildren();
    byId("video").hidden = true;
  }

  addCommands(commands) {
    const log = byId("commands");
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    for (const { index, stamp_s, direction, text } of commands) {
      this.#firstStampS ??= stamp_s;
      const time = element("time", {}, format.clock(Math.max(0, stamp_s - this.#firstStampS)));
      const row = element("li", { className: direction }, time, element("span", {}, text));
      if (log.children[index]) log.children[index].replaceWith(row);
      else log.append(row);
    }
    if (following) this.followCommands();
  }

  followCommands() {
    byId("commands").scrollTop = byId("commands").scrollHeight;
  }

  showPicture(jpeg) {
    const video = byId("video");
    const previous = video.src;
    Object.assign(video, { src: URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" })), hidden: false });
    setTimeout(() => URL.revokeObjectURL(previous), 5000); // It may still be loading.
  }

  render(flight, mission) {
    byId("no-flight").hidden = Boolean(flight);
    byId("flight").hidden = byId("covered").hidden = byId("log").hidden = !flight;
    showEarlyEnd(flight, mission);
    if (!flight) return;
    const [status, job] = [flight.latest("status"), flight.latest("progress")];
    setText(byId("flight-name"), mission?.name ?? "");
    setText(byId("airborne"), status ? format.duration(status.airborne_s) : format.DASH);

    this.#step = flight.flying
      ? (STEP_OF_PHASE[status?.phase] ?? this.#step)
      : flight.running
        ? STEP_OF_PHASE.landed
        : -1;
    [...byId("steps").children].forEach((step, index) => {
      step.className = index === this.#step ? "now" : index < this.#step ? "done" : "";
    });
    const [name, share] =
      job && flight.running ? [format.sentence(job.stage), job.share] : ["Plan flown", status?.progress];
    setText(byId("progress-name"), name);
    setText(byId("progress-share"), format.percent(share));
    byId("progress").value = share ?? 0;
    showPlanner(flight);
    showCoverage(flight.latest("coverage"));
    showVideoAge(flight);
  }
}

function showPlanner(flight) {
  const proposal = flight.flying && flight.latest("status")?.phase === "scanning" ? flight.latest("proposal") : null;
  setText(byId("doing"), format.sentence(proposal?.problem || proposal?.doing || format.DASH));
  byId("doing").className = proposal?.problem ? "warning" : "";
}

function showCoverage(coverage) {
  setText(byId("coverage"), format.percent(coverage?.share));
  byId("coverage-bar").value = coverage?.share ?? 0;
  const note = coverage?.top_seen
    ? "Of the target's surface, what the model would hold if the flight ended now."
    : "Its top has not been seen yet, so the target may be larger than this counts.";
  setText(byId("coverage-note"), coverage ? note : "Counted once the target is found.");
}

/** Told at the landing, so that the battery can be swapped while the mesh is made. */
function showEarlyEnd(flight, mission) {
  const ended = flight?.latest("ended");
  const early = Boolean(mission && ended?.flew && !ended.completed && (flight.running || mission.resumable));
  byId("early-end").hidden = !early;
  if (!early) return;
  const where = flight.running ? "Resume is offered once the mesh is made." : "Resume it under Review.";
  setText(byId("early-reason"), ended.reason);
  setText(byId("early-advice"), `${format.swapAdvice(mission.request.drone)} ${where}`);
}

function showVideoAge(flight) {
  const ageS = flight.latest("preview") ? flight.age("preview") : null;
  const stale = ageS > STALE_VIDEO_S;
  byId("video").classList.toggle("stale", stale);
  setText(byId("video-note"), ageS !== null ? "" : flight.flying ? "Waiting for video" : "No video");
  setText(
    byId("video-age"),
    ageS === null ? "" : !flight.flying ? "ended" : stale ? `${format.seconds(ageS)} old` : "live",
  );
}
