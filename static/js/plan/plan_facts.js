// What to expect of a plan: minutes, batteries, rings, and what will be missed.
import { byId, element, setText } from "../dom.js";
import * as format from "../format.js";

/** With null, dashes. */
export function showPlanFacts(plan) {
  const { minutes, batteries, rings_m, notes = [], warnings = [] } = plan?.estimate ?? {};
  const facts = plan && {
    "flight-time": `about ${minutes.toFixed(1)} min, ${batteries} ${batteries === 1 ? "battery" : "batteries"}`,
    "region-size": format.extent(plan.size_m),
    rings: `${rings_m.length}, at ${rings_m.map((height) => height.toFixed(1)).join(", ")} m above take-off`,
    ceiling: `${format.metres(plan.ceiling_m)} above take-off`,
  };
  for (const cell of byId("launch").querySelectorAll("dd")) setText(cell, facts?.[cell.id] ?? format.DASH);
  byId("plan-notes").replaceChildren(
    ...warnings.map((text) => element("p", { className: "warning" }, text)),
    ...notes.map((text) => element("p", { className: "quiet" }, text)),
  );
}
