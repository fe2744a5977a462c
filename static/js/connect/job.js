// What Start would fly: the plan as it stands, or the rest of a mission that ended early.
import { api } from "../api.js";
import { app } from "../app.js";
import * as format from "../format.js";

const NO_TARGET = "There is no target yet. Box it in the video, or draw it on the map.";
const STILL_RUNNING = "It can be resumed once its flight has ended and its mesh is made.";
const MESH_FIRST = "Its last flight has no mesh yet. Make the mesh under Review first.";
const NOTHING_LEFT = "This mission has no flight that ended early, so there is nothing to resume.";

const fenceCheck = (verdict, value = null) => ({ verdict, value });

/**
 * Each gives `{key, drone, title, figures, notes, minutes, fence, obstacle, questions, start(manual)}`.
 * `key` changes whenever the checklist must be asked afresh. `obstacle` says why it cannot start, or is null.
 */
export async function newScan() {
  const { drone, name, ...body } = app.plan;
  const job = {
    key: JSON.stringify([drone, body]),
    drone,
    title: "Plan",
    figures: {},
    notes: [{ text: NO_TARGET, tone: "quiet" }],
    minutes: null,
    fence: fenceCheck("unknown"),
    obstacle: NO_TARGET,
    questions: app.station.checklist,
    start: (manual) => api.post("missions", { ...body, drone, name, manual, checklist_confirmed: true }),
  };
  if (!body.region && !body.target) return job;
  const { plan, fault } = await api.post("plans/check", body).catch((error) => ({ fault: error }));
  if (fault) {
    const fence = fenceCheck("fault");
    return { ...job, fence, obstacle: fault.message, notes: [{ text: fault.message, tone: "fault" }] };
  }
  const { minutes, batteries, detail_mm, standoff_m, warnings } = plan.estimate;
  const figures = {
    "Target area": format.extent(plan.size_m),
    "In the air": `${minutes.toFixed(1)} min`,
    Batteries: `${batteries}`,
    Detail: `${detail_mm.toFixed(1)} mm/px`,
    "Stand-off": format.metres(standoff_m),
    "Over take-off": `≤ ${format.metres(plan.ceiling_m)}`,
  };
  const notes = warnings.map((text) => ({ text, tone: "warning" }));
  return { ...job, figures, notes, minutes, fence: fenceCheck("good", "yes"), obstacle: null };
}

export async function resumedScan(id) {
  const mission = await api.get(`missions/${id}`).catch((error) => ({ failure: error.message }));
  const drone = mission.request?.drone ?? app.plan.drone;
  const whyNot = mission.status === "running" ? STILL_RUNNING : mission.finishable ? MESH_FIRST : NOTHING_LEFT;
  const obstacle = mission.failure ?? (mission.resumable ? null : whyNot);
  const figures = { "Covered so far": format.percent(mission.coverage), "Next flight": `${mission.starts + 1}` };
  const whyEnded = mission.reason && `Why it ended: ${mission.reason}`;
  const advice = obstacle ? [obstacle] : [whyEnded, format.swapAdvice(drone)];
  return {
    key: `${id}/${mission.starts}`,
    drone,
    title: mission.failure ? "Resume" : `Resume “${mission.name}”`,
    figures: obstacle ? {} : figures,
    notes: advice.filter(Boolean).map((text) => ({ text, tone: obstacle ? "warning" : "" })),
    minutes: null, // How much is left is known only in flight.
    fence: obstacle ? fenceCheck("unknown") : fenceCheck("good", "as before"),
    obstacle,
    questions: app.station.resume_checklist,
    resumes: true,
    manual: mission.request?.manual,
    start: () => api.post(`missions/${id}/resume`, { checklist_confirmed: true }),
  };
}
