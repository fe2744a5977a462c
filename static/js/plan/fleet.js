// A survey's drones in the draft: the first is `drone`, and each real one after it has an address and a take-off point.
import { app } from "../app.js";
import { droneUrl, readDrone } from "../drones.js";
import { isSimulated } from "../format.js";

export const countOf = (site) => site.drone_count ?? app.station.survey.drone_count;

const forOthers = (site, make) =>
  site.kind === "survey" && !isSimulated(site.drone)
    ? Array.from({ length: countOf(site) - 1 }, (_, at) => make(at))
    : [];

/** Of the first one's make. An address that was typed for another make counts as none. */
export function othersOf(site) {
  const { scheme } = readDrone(site.drone);
  return forOthers(site, (at) => (site.others[at]?.startsWith(scheme) ? site.others[at] : droneUrl({ scheme })));
}

/** In the mission frame. Until they are moved, they stand in a row to the left. */
export const padsOf = (site) =>
  forOthers(site, (at) => site.pads[at] ?? [0, (at + 1) * app.station.survey.pad_spacing_m]);

export const withOther = (site, index, url) => ({ ...site, others: othersOf(site).with(index, url) });
export const withPad = (site, index, point) => ({ ...site, pads: padsOf(site).with(index, point) });
