// The Fly screen's progress, command log and video.
import { byId, element, setText } from "./dom.js";
import * as format from "./format.js";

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
    byId("flight").hidden = byId("log").hidden = !flight;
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
      job && flight.running ? [format.sentence(job.stage), job.share] : ["Lap flown", status?.progress];
    setText(byId("progress-name"), name);
    setText(byId("progress-share"), format.percent(share));
    byId("progress").value = share ?? 0;
    showVideoAge(flight);
  }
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
