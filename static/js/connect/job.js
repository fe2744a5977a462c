// What Start would fly: the plan as it stands, or the rest of a mission that ended early.
import { api } from "../api.js";
import { app } from "../app.js";
import { lacksAddress } from "../drones.js";
import * as format from "../format.js";
import { draft } from "../plan/draft.js";
import { hangsOnGuess } from "../plan/site.js";

const STILL_RUNNING = "It can be resumed once its flight has ended and its results are made.";
const MESH_FIRST = "Its last flight has no results yet. Make them under Review first.";
const NO_ADDRESS = "A drone has no address yet. Give it under Plan.";
const GUESSED = "The take-off point is only a guess. Under Plan, move the arrow to where the drone stands.";
const NOTHING_LEFT = "This mission has no flight that ended early, so there is nothing to resume.";

const BY_KIND = {
  scan: {
    title: "Plan",
    unaimed: "There is no target yet. Draw it on the map, or box it in a Tello's video.",
    isAimed: ({ region, target }) => region || target,
    soFar: ({ coverage }) => ({ "Covered so far": format.percent(coverage) }),
    figures: ({ size_m, estimate: { minutes, batteries, detail_mm, standoff_m } }) => ({
      "Target area": format.extent(size_m),
      "In the air": `${minutes.toFixed(1)} min`,
      Batteries: `${batteries}`,
      Detail: `${detail_mm.toFixed(1)} mm/px`,
      "Stand-off": format.metres(standoff_m),
    }),
  },
  goto: {
    title: "Plan: Go to",
    unaimed: "There is no goal yet. Set it on the map.",
    isAimed: ({ goal_m }) => goal_m,
    soFar: ({ request }) => ({ Goal: format.whereabouts(request.goal_m) }),
    figures: ({ goal_m, estimate: { minutes, distance_m } }, { sensing }) => ({
      Goal: format.whereabouts(goal_m),
      "Straight line": format.metres(distance_m),
      "In the air": `${minutes.toFixed(1)} min`,
      Sensing: format.SENSINGS[sensing],
    }),
  },
  survey: {
    title: "Plan: survey",
    unaimed: "There is no area yet. Draw it on the map, or open an aerial picture.",
    isAimed: ({ region }) => region,
    soFar: ({ coverage }) => ({ "Cells done": format.percent(coverage) }),
    figures: ({ routes, estimate: { minutes, area_m2 } }) => ({
      Area: format.land(area_m2),
      Drones: `${routes.length}`,
      "Longest route": `${minutes.toFixed(1)} min`,
      "Flying at": `${routes.map(({ height_m }) => height_m.toFixed(0)).join(", ")} m`,
    }),
  },
};

const fenceCheck = (verdict, value = null) => ({ verdict, value });

/**
 * Each gives `{key, plan, title, figures, notes, minutes, fence, obstacle, questions, start(manual)}`.
 * `key` changes whenever the checklist must be asked afresh. `obstacle` says why it cannot start, or is null.
 */
export async function newFlight() {
  const { name, ...body } = app.plan;
  const kind = BY_KIND[body.kind];
  const job = {
    key: JSON.stringify(body),
    plan: body,
    title: kind.title,
    figures: {},
    notes: [{ text: kind.unaimed, tone: "quiet" }],
    minutes: null,
    fence: fenceCheck("unknown"),
    obstacle: kind.unaimed,
    questions: [],
    start: (manual) => api.post("missions", { ...body, name, manual, checklist_confirmed: true }),
  };
  if (!kind.isAimed(body)) return job;
  if ((body.drones ?? [body.drone]).some(lacksAddress)) return { ...job, notes: [], obstacle: NO_ADDRESS };
  if (hangsOnGuess(draft.site)) return { ...job, notes: [{ text: GUESSED, tone: "warning" }], obstacle: GUESSED };
  const { plan, fault, checklist } = await api.post("plans/check", body).catch((error) => ({ fault: error }));
  if (fault) {
    const fence = fenceCheck("fault");
    return { ...job, fence, obstacle: fault.message, notes: [{ text: fault.message, tone: "fault" }] };
  }
  const { minutes, warnings } = plan.estimate;
  const figures = { ...kind.figures(plan, body), "Over take-off": `≤ ${format.metres(plan.ceiling_m)}` };
  const notes = warnings.map((text) => ({ text, tone: "warning" }));
  return { ...job, figures, notes, minutes, questions: checklist, fence: fenceCheck("good", "yes"), obstacle: null };
}

export async function resumedFlight(id) {
  const mission = await api.get(`missions/${id}`).catch((error) => ({ failure: error.message }));
  const plan = mission.kind in BY_KIND ? { ...mission.request, kind: mission.kind } : app.plan;
  const kind = BY_KIND[plan.kind];
  const whyNot = mission.status === "running" ? STILL_RUNNING : mission.finishable ? MESH_FIRST : NOTHING_LEFT;
  const asked = mission.resumable ? await api.get(`missions/${id}/checklist`).catch((error) => ({ error })) : {};
  const obstacle = mission.failure ?? asked.error?.message ?? (mission.resumable ? null : whyNot);
  const whyEnded = mission.reason && `Why it ended: ${mission.reason}`;
  const advice = obstacle ? [obstacle] : [whyEnded, format.swapAdvice(mission)];
  return {
    key: `${id}/${mission.starts}`,
    plan: format.isSimulated(plan.drone) ? { ...plan, drones: null } : plan,
    title: mission.failure ? "Resume" : `Resume “${mission.name}”`,
    figures: obstacle ? {} : { ...kind.soFar(mission), "Next flight": `${mission.starts + 1}` },
    notes: advice.filter(Boolean).map((text) => ({ text, tone: obstacle ? "warning" : "" })),
    minutes: null, // How much is left is known only in flight.
    fence: obstacle ? fenceCheck("unknown") : fenceCheck("good", "as before"),
    obstacle,
    questions: asked.checklist ?? [],
    resumes: true,
    missionId: mission.id,
    manual: mission.request?.manual,
    start: () => api.post(`missions/${id}/resume`, { checklist_confirmed: true }),
  };
}
