// A real drone with GPS takes off where it stands, so the plan's take-off point follows it.
import { draft } from "../plan/draft.js";
import { padsOf, withPad } from "../plan/fleet.js";
import { distance, toPoint } from "../plan/shapes.js";
import { frameOf, isOnEarth, withTakeoff } from "../plan/site.js";

// Wide enough that a receiver's wander does not clear the checklist again and again.
const LEAST_MOVE_M = 1;
const MOVED_BY_ERRORS = 2;
const LEAST_TURN_DEG = 4;

/** `index` is the drone's place in its fleet. A plan with no map is counted from the drone anyway. */
export function followFix({ latitude_deg, longitude_deg, heading_deg, error_m }, index) {
  const site = draft.site;
  if (!isOnEarth(site.takeoff)) return;
  const point = toPoint(frameOf(site), [longitude_deg, latitude_deg]);
  const hasMoved = (from) => distance(point, from) > Math.max(LEAST_MOVE_M, MOVED_BY_ERRORS * error_m);
  if (index > 0) return hasMoved(padsOf(site)[index - 1]) && draft.edit(withPad(site, index - 1, point));
  const turnDeg = Math.abs(((heading_deg - site.takeoff.heading_deg + 540) % 360) - 180);
  if (hasMoved([0, 0]) || turnDeg > LEAST_TURN_DEG) {
    draft.edit(withTakeoff(site, { latitude_deg, longitude_deg, heading_deg: Math.round(heading_deg) % 360 }));
  }
}
