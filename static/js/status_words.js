// A drone's status in words and tones, for the top bar and for each drone of a fleet.
import * as format from "./format.js";

export const STALE_S = 2;
const LOW_BATTERY_PCT = 30;
const EMPTY_BATTERY_PCT = 15;
const STATES = { manual: "Manual flight", "taken over": "The pilot has taken over" };
const TONES = { holding: "warning", "taken over": "warning", "motors cut": "fault" };

/** Gives the state, its detail and its tone. */
export const stateOf = ({ phase, detail, blocked }) => [
  STATES[phase] ?? format.sentence(phase),
  format.sentence(detail),
  blocked ? "warning" : TONES[phase],
];

export function batteryTone(pct) {
  if (pct === null || pct === undefined) return "";
  return pct <= EMPTY_BATTERY_PCT ? "fault" : pct <= LOW_BATTERY_PCT ? "warning" : "";
}
