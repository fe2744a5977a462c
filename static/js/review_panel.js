// The Review screen: the list of missions, and the result of the chosen one with its downloads.
import { api } from "./api.js";
import { byId, element, showAlert } from "./dom.js";
import * as format from "./format.js";

const TONES = { running: "", complete: "good", partial: "warning", failed: "fault" };
const SCALE_SOURCES = {
  range: "the range finder",
  odometry: "odometry",
  gps: "GPS",
  marker: "a marker",
  distance: "a distance",
};

export function showMissions(missions, chosen, { onChoose, onResume }) {
  const focused = byId("missions").contains(document.activeElement);
  byId("no-missions").hidden = missions.length > 0;
  byId("missions").replaceChildren(...missions.map((mission) => missionRow(mission, mission === chosen, onChoose)));
  if (focused) byId("missions").querySelector("[aria-current=true]")?.focus();
  byId("result").replaceChildren(
    ...(chosen ? result(chosen, onResume) : [element("p", { className: "empty" }, "No result yet.")]),
  );
}

const statusWord = ({ status }) => element("span", { className: TONES[status] }, format.sentence(status));

function missionRow(mission, isChosen, onChoose) {
  const drone = format.isSimulated(mission.request.drone) ? "Simulation" : "Tello";
  const button = element(
    "button",
    { onclick: () => onChoose(mission) },
    element("span", { className: "between" }, element("b", {}, `${mission.id}. ${mission.name}`), statusWord(mission)),
    element("span", { className: "quiet" }, `${format.moment(mission.started_at)} · ${drone}`),
  );
  button.setAttribute("aria-current", isChosen);
  return element("li", {}, button);
}

function result(mission, onResume) {
  const { report, reason, status } = mission;
  const title = element("h2", { className: "between" }, element("span", {}, mission.name), statusWord(mission));
  if (status === "running")
    return [title, element("p", { className: "quiet" }, "Its files come when it ends. Watch it under Fly.")];
  const warnings = (report?.warnings ?? []).filter((warning) => !reason?.includes(warning));
  const [meshes, others] = [true, false].map((isMesh) =>
    mission.files.filter(({ name }) => (name === "mesh.glb") === isMesh),
  );
  return [
    title,
    ...(reason ? [element("p", { className: TONES[status] }, reason)] : []),
    ...(mission.resumable ? resumeOffer(mission, onResume) : []),
    ...meshes.map((file) => element("div", { className: "downloads" }, downloadLink(file, "main"))),
    ...(report && status !== "failed" ? [facts(report)] : []),
    ...warnings.map((warning) => element("p", { className: "warning" }, warning)),
    element("h2", {}, "Files"),
    element("div", { className: "downloads" }, ...others.map((file) => downloadLink(file))),
  ];
}

function resumeOffer(mission, onResume) {
  return [
    element("p", {}, format.swapAdvice(mission.request.drone)),
    element("button", { className: "primary resume", onclick: onResume }, "Resume scan…"),
  ];
}

function facts(report) {
  const rows = {
    "Frames placed": `${format.count(report.frames_placed)} of ${format.count(report.frames)}`,
    Scale: report.scale_source ? `from ${SCALE_SOURCES[report.scale_source]}` : "no scale",
    Coverage: format.percent(report.coverage),
  };
  const cells = Object.entries(rows).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", { className: "facts" }, ...cells);
}

function downloadLink(file, className = "") {
  const label = element("span", {}, className ? `Download ${file.name}` : file.name);
  const onclick = (event) => {
    event.preventDefault(); // A plain link cannot carry the token.
    save(file).catch((error) => showAlert(error.message));
  };
  return element(
    "a",
    { href: file.url, className, onclick },
    label,
    element("span", { className: "quiet" }, format.bytes(file.bytes)),
  );
}

async function save(file) {
  const href = URL.createObjectURL(await api.file(file));
  element("a", { href, download: file.name.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
