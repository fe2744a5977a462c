// The Report tab: traffic lights, then warnings, advice and a few facts.
import { api } from "../api.js";
import { byId, element, showAlert } from "../dom.js";
import * as format from "../format.js";

const NO_REPORT = "This mission left no report.";
const TONES = { poor: "fault", check: "warning", good: "good" };
const DEVICES = { cpu: "the CPU", cuda: "the GPU" };

const worstFirst = (a, b) => Object.keys(TONES).indexOf(a.light) - Object.keys(TONES).indexOf(b.light);
const unbroken = (text) => text.replace(/ (%|px)/g, "\u00a0$1");

function checkRow({ name, light, value, threshold, remedy }) {
  const word = element("span", { className: `light ${TONES[light]}` }, format.sentence(light));
  const limit = element("span", { className: "quiet" }, `Aim: ${unbroken(threshold)}`);
  return element(
    "li",
    {},
    element("p", { className: "between" }, element("b", {}, name), word),
    element("p", { className: "measured" }, element("span", {}, unbroken(value)), limit),
    element("p", { className: "remedy" }, light === "good" ? "" : remedy),
  );
}

function notes(title, lines, className = "") {
  const items = lines.map((line) => element("li", {}, line));
  const list = element("ul", { className: `review-notes ${className}` }, ...items);
  return lines.length > 0 && element("div", { className: "group" }, element("h3", {}, title), list);
}

function ran({ name, weights, device }) {
  return [name, weights && `with ${weights}`, device && `on ${DEVICES[device] ?? device}`].filter(Boolean).join(" ");
}

function modelFacts({ size_m, triangles, points, keyframes, tracker, depth, planner }) {
  return {
    Size: size_m ? format.extent(size_m) : "No scale",
    Triangles: format.count(triangles),
    Points: format.count(points),
    Photos: format.count(keyframes),
    ...(tracker && { Tracker: ran(tracker) }),
    ...(depth && { Depth: ran(depth) }),
    ...(planner && { Planner: ran(planner) }),
  };
}

export function surveyFacts({ report }) {
  const { area_m2, buildings, sure, cells_wanted, cells_left, drones = [] } = report?.survey ?? {};
  const isResumed = drones.some(({ flight }) => flight > 1);
  const stints = drones.map(({ drone, flight, seconds, length_m }) => [
    `Drone ${drone}${isResumed ? `, flight ${flight}` : ""}`,
    `${format.duration(seconds)}, ${length_m.toFixed(0)} m`,
  ]);
  const cells = `${cells_wanted - cells_left} of ${cells_wanted} cells`;
  const found = drones.length && {
    Area: format.land(area_m2),
    Buildings: format.found(sure, buildings),
    "Close look at": cells,
  };
  return { ...found, ...Object.fromEntries(stints) };
}

function placeFacts({ origin, origin_source }) {
  const within = origin.error_m ? `, within about ${format.metres(2 * origin.error_m)}` : "";
  return {
    "Origin at": format.place(origin),
    Placed: origin_source === "gps" ? `by GPS${within}` : "by hand, on the map",
  };
}

function facts(rows) {
  const cells = Object.entries(rows).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", { className: "facts" }, ...cells);
}

/**
 * `problems` are those of reading the mission's files, and `flown` holds a Go to's or a survey's own facts. The cause
 * of a failure is on the mission's card.
 */
export function showReport(mission, checks, problems, flown) {
  const { report, reason, files } = mission;
  const warnings = (report?.warnings ?? []).filter((warning) => !reason?.includes(warning));
  const downloads = { "report.html": "Download the whole report", "flight.log": "Download the flight's log" };
  const buttons = files
    .filter(({ name }) => name in downloads && (name === "report.html" || mission.status !== "complete"))
    .map(({ name, url }) => {
      const onclick = () => api.download(url).catch((error) => showAlert(error.message));
      return element("button", { type: "button", onclick }, downloads[name]);
    });
  const parts = [
    notes("Could not be read", problems, "fault"),
    flown && facts(flown),
    checks.length > 0 && element("ul", { className: "review-checks" }, ...[...checks].sort(worstFirst).map(checkRow)),
    notes("Warnings", warnings),
    notes("What to film again", report?.filming.advice ?? []),
    report && report.status !== "failed" && (!flown || report.triangles > 0) && facts(modelFacts(report)),
    report?.origin && facts(placeFacts(report)),
    buttons.length > 0 && element("div", { className: "group" }, ...buttons),
  ];
  const shown = parts.filter(Boolean);
  byId("review-report").replaceChildren(...(shown.length ? shown : [element("p", { className: "quiet" }, NO_REPORT)]));
}
