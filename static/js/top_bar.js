// The state in words, the gauges, and the orders that are in reach on every screen.
import { app } from "./app.js";
import { byId, setText, showAlert } from "./dom.js";
import * as format from "./format.js";
import { KINDS } from "./kinds.js";
import { batteryTone, STALE_S, stateOf } from "./status_words.js";

const TAKEN_OVER = "Another browser or a script has taken control. You can still Hold and Land.";
const LINK_ALERTS = {
  down:
    "The link to the station is lost, and a flight goes on by itself. " +
    "If the station has stopped, start it again: it takes the flight over.",
  refused: "This page has no valid token. Open the link that the station printed.",
};

export class TopBar {
  #orders = document.querySelectorAll("[data-order]");
  #controlled = null; // The flight whose control this page had when it was last heard of.

  constructor() {
    for (const event of ["tick", "link", "flight"]) app.on(event, () => this.#render(app));
    app.on("items", (items) => items.some(({ type }) => type === "control") && this.#noteControl(app.flight));
    for (const button of this.#orders) {
      button.onclick = () =>
        app.flight
          .order(button.dataset.order)
          .catch((error) => showAlert(`${button.textContent} was not sent. ${error.message}`));
    }
  }

  #noteControl(flight) {
    const name = `${flight.missionId}/${flight.start}`;
    if (flight.control === "taken" && this.#controlled === name) showAlert(TAKEN_OVER);
    if (flight.control !== "free") this.#controlled = flight.control === "mine" ? name : null;
    this.#render(app);
  }

  #render({ link, flight, mission }) {
    byId("link-alert").hidden = !LINK_ALERTS[link];
    setText(byId("link-alert"), LINK_ALERTS[link] ?? "");

    const [state, detail, tone = ""] = describe(link, flight, mission);
    setText(byId("state"), state);
    setText(byId("state-detail"), detail);
    byId("state").className = tone;
    byId("simulation").hidden = !(mission && format.isSimulated(mission.request.drone));

    const flying = Boolean(flight?.flying);
    const status = flying ? flight.latest("status") : undefined;
    const isFleet = flying && flight.kind === "survey";
    showGauges(status, status && flight.age("status"), isFleet);
    setText(byId("tracking").firstChild, isFleet ? "Position" : "Tracking");
    for (const button of this.#orders) setText(button, format.sentence(button.dataset.order) + (isFleet ? " all" : ""));
    const isHeld =
      flying &&
      [flight, ...flight.drones.values()].some((each) => each.flying && each.latest("status")?.phase === "holding");
    // Orders stay enabled without the socket: they go by HTTP, which may still work.
    const watching = flying && flight.control === "taken";
    byId("watching").hidden = !watching;
    byId("land").disabled = byId("hold").disabled = !flying;
    byId("return").disabled = !flying || watching;
    byId("resume").disabled = !isHeld || watching;
  }
}

function describe(link, flight, mission) {
  if (link === "connecting") return ["Connecting", ""];
  if (link !== "up") return ["No station", "Trying again", "warning"];
  if (!flight) return ["Ready", "Nothing is flying."];
  const { endings, makes } = KINDS[flight.kind];
  if (!flight.running) {
    const { status } = flight.latest("mission");
    const tone = { partial: "warning", failed: "fault" }[status];
    return [endings[status], status === "complete" ? `The ${makes} is under Review.` : (mission?.reason ?? ""), tone];
  }
  const [status, ended] = [flight.latest("status"), flight.latest("ended")];
  if (ended && !ended.flew) return ["Did not take off", ended.reason];
  if (ended) return [`Landed, making the ${makes}`, ended.reason, ended.completed ? "" : "warning"];
  if (!status) return ["Starting", "The drone takes off by itself once all is ready."];
  if (flight.age("status") > 2 * STALE_S) {
    return ["No news of the flight", `It was ${status.phase} ${format.seconds(flight.age("status"))} ago.`, "warning"];
  }
  return stateOf(status);
}

function showGauges(status, statusAgeS, isFleet) {
  const age = (ageS) => (ageS === null || ageS === undefined ? null : ageS + statusAgeS);
  const [telemetryS, poseS] = [age(status?.telemetry_age_s), age(status?.pose_age_s)];

  const battery = status?.battery_pct ?? null;
  showValue(
    "battery",
    battery === null ? null : format.percent(battery / 100),
    telemetryS,
    isFleet ? "lowest" : "",
    batteryTone(battery),
  );
  showValue(
    "height",
    status?.position_m ? format.metres(status.position_m[2]) : null,
    statusAgeS,
    isFleet ? "highest" : "over take-off",
  );
  showFreshness("link", telemetryS, "Silent");
  showFreshness("tracking", poseS, "Lost");
}

function showValue(id, text, ageS, note, tone = "") {
  if (text === null) showGauge(id, format.DASH);
  else if (ageS > STALE_S) showGauge(id, text, `${format.seconds(ageS)} old`, "stale");
  else showGauge(id, text, note, tone);
}

function showFreshness(id, ageS, staleWord) {
  if (ageS === null) showGauge(id, format.DASH);
  else if (ageS > STALE_S) showGauge(id, staleWord, format.seconds(ageS), "warning");
  else showGauge(id, "Good", format.seconds(ageS));
}

function showGauge(id, text, note = "", tone = "") {
  setText(byId(id).querySelector("b"), text);
  setText(byId(id).querySelector("small"), note);
  byId(id).querySelector("b").className = tone;
}
