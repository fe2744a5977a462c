// The flight's steps, progress and coverage, and the planner's commands and rewards.
import { byId, setText } from "../dom.js";
import * as format from "../format.js";
import { KINDS } from "../kinds.js";

const [CLIMB, WORK, RETURN, LAND, RESULT] = [1, 2, 3, 4, 5];
const STEP_OF_PHASE = {
  connecting: 0,
  "taking off": 0,
  climbing: CLIMB,
  scanning: WORK,
  travelling: WORK,
  surveying: WORK,
  manual: WORK,
  "taken over": WORK,
  returning: RETURN,
};
const STALE_REWARD_S = 3;
const BEST_REWARD = 10.1;
const FEWEST_TRACED = 20;

export function showFlight(flight, mission) {
  const status = flight.latest("status");
  setText(byId("fly-name"), mission?.name ?? KINDS[flight.kind].title);
  setText(byId("fly-airborne"), status?.airborne_s ? `${format.duration(status.airborne_s)} aloft` : "");
  showSteps(flight);
  showProgress(flight, mission);
  showCoverage(flight);
  showPlanner(flight, mission);
}

function stepOf(flight) {
  if (!flight.running) return flight.latest("mission").status === "failed" ? -1 : RESULT + 1;
  if (!flight.flying) return flight.latest("ended").flew ? RESULT : -1;
  const { phase = "connecting", steerable, progress } = flight.latest("status") ?? {};
  if (phase === "holding" && flight.kind === "survey") return WORK;
  if (phase === "holding" && flight.kind === "goto") return flight.latest("proposal") ? WORK : CLIMB;
  if (phase === "holding") return steerable ? WORK : progress || flight.latest("coverage") ? RETURN : CLIMB;
  return STEP_OF_PHASE[phase] ?? LAND;
}

function showSteps(flight) {
  const now = stepOf(flight);
  [...byId("fly-steps").children].forEach((step, index) => {
    setText(step, KINDS[flight.kind].steps[index]);
    step.hidden = index === RETURN && now !== RETURN && flight.kind === "goto"; // It returns only if it gives up.
    step.classList.toggle("done", index < now);
    step.ariaCurrent = index === now ? "step" : null;
  });
}

function showProgress(flight, mission) {
  const job = flight.running ? flight.latest("progress") : null;
  const [name, share] = job
    ? [format.sentence(job.stage), job.share]
    : [KINDS[flight.kind].progress, flight.latest(flight.kind === "survey" ? "survey" : "status")?.progress];
  byId("fly-progress").hidden = !job && Boolean(mission?.request.manual);
  setText(byId("fly-progress-name"), name);
  showShare("fly-progress-share", "fly-progress-bar", share);
}

function showCoverage(flight) {
  const coverage = flight.latest("coverage");
  showShare("fly-coverage", "fly-coverage-bar", coverage?.share);
  const note = coverage?.top_seen ? "" : "Its top has not been seen, so the target may be larger.";
  setText(byId("fly-coverage-note"), coverage ? note : flight.flying ? "Counted once the target is found." : "");
}

function showShare(textId, barId, share) {
  setText(byId(textId), format.percent(share));
  byId(barId).value = share ?? 0;
}

function showPlanner(flight, mission) {
  byId("fly-planner").hidden = Boolean(mission?.request.manual) || !(flight.flying || flight.rewards.length);
  const isPlanned = flight.flying && ["scanning", "travelling"].includes(flight.latest("status")?.phase);
  const proposal = isPlanned ? flight.latest("proposal") : null;
  setText(
    byId("fly-doing"),
    format.sentence(proposal?.problem || proposal?.doing || (flight.flying ? "waiting" : "done")),
  );
  byId("fly-doing").className = proposal?.problem ? "warning" : "quiet";
  const step = flight.latest("reward");
  const isStale = !step || flight.age("reward") > STALE_REWARD_S;
  byId("fly-planner").classList.toggle("stale", flight.kind === "scan" && isStale);
  setText(byId("fly-action"), format.sentence(step?.action ?? format.DASH));
  setText(byId("fly-distance"), format.metres(step?.distance_m));
  setText(byId("fly-reward"), step?.reward?.toFixed(2) ?? format.DASH);
  showTrace(flight.rewards.map(({ reward }) => reward).filter(Number.isFinite));
}

function showTrace(rewards) {
  const foot = Math.floor(Math.min(9, ...rewards));
  const apart = 100 / Math.max(rewards.length - 1, FEWEST_TRACED);
  const points = rewards
    .map((reward, index) => `${index * apart},${(100 * (BEST_REWARD - reward)) / (BEST_REWARD - foot)}`)
    .join(" ");
  const line = byId("fly-trace").querySelector("polyline");
  if (line.getAttribute("points") !== points) line.setAttribute("points", points);
  setText(byId("fly-trace-foot"), String(foot));
}
