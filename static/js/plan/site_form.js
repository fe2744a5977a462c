// The fields for the kind of mission, the drone, the take-off point and the flight.
import { app } from "../app.js";
import { byId, setText } from "../dom.js";
import { DronePicker } from "../drone_picker.js";
import { defaultsFor, hasGps } from "../drones.js";
import * as format from "../format.js";
import { showKind } from "../kinds.js";
import { draft } from "./draft.js";
import { numberIn, onTyping, showIn } from "./fields.js";
import { padsOf } from "./fleet.js";
import { at, frameOf, isOnEarth, withDrone, withKind, withTakeoff } from "./site.js";

const SPACINGS = ["standoff_m", "detail_mm"];
const FIGURES = ["height_m", "ceiling_m", "detour_m", "minutes", "flight_height_m"];
const MAX_LATITUDE_DEG = 85; // Where web maps end.
const PLACE_FORM = "Write the take-off point in degrees, latitude first, like 51.1789, -1.8262.";
// One angle as maps write it: -1.8262, 1.8262° W or 1°49'34.3"W.
const ANGLE = String.raw`([-+]?\d+(?:\.\d+)?)(?:\s*°(?:\s*(\d+(?:\.\d+)?)\s*['′](?:\s*(\d+(?:\.\d+)?)\s*["″])?)?)?`;
const PLACE = new RegExp(String.raw`^\(?${ANGLE}\s*(?:([NS])[\s,;]*|[\s,;]+)${ANGLE}\s*([EW])?\)?$`, "i");

function readPlace(text) {
  const parts = PLACE.exec(text.trim().replaceAll("−", "-"));
  if (!parts) return null;
  const [lat, lng] = [parts.slice(1, 5), parts.slice(5)].map(([degrees, minutes = 0, seconds = 0, side = ""]) => {
    const sign = degrees.startsWith("-") || /[SW]/i.test(side) ? -1 : 1;
    return sign * (Math.abs(degrees) + minutes / 60 + seconds / 3600);
  });
  return Math.abs(lat) <= MAX_LATITUDE_DEG && Math.abs(lng) <= 180 ? { lat, lng } : null;
}

function takeoffHint(site) {
  if (hasGps(site.drone) && !format.isSimulated(site.drone))
    return "Roughly, for the preview: the drone's GPS gives the true one.";
  const others = padsOf(site).length ? " Drag each number to its drone; all face the same way." : "";
  return `Drag the arrow to where the drone stands, and its dot to where it faces.${others}`;
}

export class SiteForm {
  #fields = Object.fromEntries(
    ["place", "heading", "name", ...SPACINGS, ...FIGURES].map((name) => [name, byId(`plan-${name}`)]),
  );
  #kinds = [...byId("plan-kinds").children];
  #picker = new DronePicker("plan", onTyping, (drone, field) =>
    draft.edit(field ? { ...draft.site, drone } : withDrone(draft.site, drone), field),
  );

  /** `onPlaced` is called when the take-off point was typed, and `onFault` when it could not be read. */
  constructor({ onPlaced, onFault }) {
    const { place, heading, name, ...figures } = this.#fields;
    for (const button of this.#kinds) {
      const kind = button.value;
      button.onclick = () => kind !== draft.site.kind && draft.edit(withKind(draft.site, { kind }));
    }
    place.onchange = () => {
      const typed = place.value.trim() ? readPlace(place.value) : { lat: 0, lng: 0 };
      place.setCustomValidity(typed ? "" : PLACE_FORM);
      if (!typed) return onFault();
      draft.edit(withTakeoff(draft.site, at(typed)));
      onPlaced();
    };
    onTyping(heading, () => {
      if (!heading.validity.valid) return onFault();
      draft.edit(withTakeoff(draft.site, { heading_deg: numberIn(heading) % 360 }, draft.site.isPlaced), heading);
    });

    onTyping(name, () => draft.edit({ ...draft.site, name: name.value }, name));
    for (const [key, field] of Object.entries(figures)) {
      const isSpacing = SPACINGS.includes(key);
      onTyping(field, () => {
        const figure = { [key]: numberIn(field) };
        draft.edit({ ...draft.site, ...(isSpacing ? { spacing: figure } : figure) }, field);
      });
    }
  }

  show(site) {
    const fields = this.#fields;
    showKind(byId("plan-screen"), site.kind);
    for (const button of this.#kinds) button.ariaPressed = button.value === site.kind;
    this.#picker.show(site);
    setText(byId("plan-takeoff-hint"), takeoffHint(site));

    showIn(fields.place, isOnEarth(site.takeoff) ? format.place(at(frameOf(site).origin.wrap())) : "");
    showIn(fields.heading, site.takeoff.heading_deg);
    for (const key of ["name", ...FIGURES]) showIn(fields[key], site[key]);
    const { survey, detour_m } = app.station;
    const own = site.kind === "survey" && { ...survey, flight_height_m: survey.height_m };
    const defaults = { ...defaultsFor(site), detour_m, ...own, height_m: null };
    for (const key of [...SPACINGS, ...FIGURES])
      if (defaults[key]) fields[key].placeholder = Number(defaults[key].toFixed(1));
    const [[given, value]] = Object.entries(site.spacing);
    for (const key of SPACINGS)
      showIn(fields[key], value && (value * defaults[key]) / defaults[given], key === given ? 3 : 1);
  }
}
