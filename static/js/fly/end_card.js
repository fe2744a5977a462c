// How the flight ended, and what to do next. It shows at the landing, so that the battery can be swapped meanwhile.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, setText, showAlert } from "../dom.js";
import * as format from "../format.js";
import { KINDS } from "../kinds.js";

const TITLES = { complete: "Complete", partial: "Ended early", failed: "Failed" };
const TONES = { partial: "warning", failed: "fault" };

export class EndCard {
  constructor() {
    byId("fly-resume").onclick = () => app.go("connect", app.flight.missionId);
    byId("fly-again").onclick = () => app.go("connect");
    byId("fly-review").onclick = () => app.go("review", app.flight.missionId);
    byId("fly-finish").onclick = () =>
      api.post(`missions/${app.flight.missionId}/finish`).catch((error) => showAlert(error.message));
  }

  show(flight, mission) {
    byId("fly-end").hidden = flight.flying;
    if (flight.flying) return;
    const { flew, completed, reason } = flight.latest("ended") ?? {};
    const result = flight.running || mission?.status === "running" ? null : mission;
    const status = result?.status ?? (!flew ? "failed" : completed ? null : "partial");
    setText(byId("fly-end-title"), TITLES[status] ?? `Making the ${KINDS[flight.kind].makes}`);
    byId("fly-end-title").className = TONES[status] ?? "";
    setText(byId("fly-end-reason"), result?.reason ?? (completed ? "" : (reason ?? "")));
    const mayGoOn = mission && (result ? result.resumable : flew && !completed);
    const advice = mayGoOn
      ? format.swapAdvice(mission)
      : result || !flew
        ? ""
        : `The ${flight.kind === "survey" ? "drones" : "drone"} can be switched off.`;
    setText(byId("fly-end-advice"), advice);
    setText(byId("fly-finish"), `Make the ${KINDS[flight.kind].makes}`);
    setText(byId("fly-resume"), KINDS[flight.kind].resume);
    byId("fly-finish").hidden = !result?.finishable;
    byId("fly-resume").hidden = !result?.resumable;
    byId("fly-again").hidden = result?.status !== "failed" || result.resumable || result.finishable;
    byId("fly-review").hidden = !result;
  }
}
