// The fields for the kind of mission, the drone, the take-off point and the flight.
import { app } from "../app.js";
import { byId, element } from "../dom.js";
import { isSimulated } from "../format.js";
import { isRig, scenesFor, showKind } from "../kinds.js";
import { draft } from "./draft.js";
import { numberIn, onTyping, showIn } from "./fields.js";
import { at, isOnEarth, sceneOf, withDrone, withKind, withTakeoff } from "./site.js";

const TELLO = "tello://";
const FIGURES = ["standoff_m", "detail_mm", "height_m", "ceiling_m", "detour_m"];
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

export class SiteForm {
  #fields = Object.fromEntries(
    ["drone", "address", "place", "heading", "name", ...FIGURES].map((name) => [name, byId(`plan-${name}`)]),
  );
  #kinds = [...byId("plan-kinds").children];
  #offered = null;
  #otherScene = element("option", { hidden: true }); // For a plan that names a GLB file, or another kind's scene.

  /** `onPlaced` is called when the take-off point was typed, and `onFault` when it could not be read. */
  constructor({ onPlaced, onFault }) {
    const { drone, address, place, heading, name, ...figures } = this.#fields;
    for (const button of this.#kinds) {
      const kind = button.value;
      button.onclick = () => kind !== draft.site.kind && draft.edit(withKind(draft.site, { kind }));
    }
    const tello = () => TELLO + address.value.trim().replace(/^tello:\/\//i, "");
    drone.onchange = () => draft.edit(withDrone(draft.site, drone.value === TELLO ? tello() : drone.value));
    onTyping(address, () => draft.edit({ ...draft.site, drone: tello() }, address));
    byId("plan-usual-address").onclick = ({ target }) => {
      draft.edit({ ...draft.site, drone: TELLO + target.value });
      address.focus();
    };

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
      const isSpacing = ["standoff_m", "detail_mm"].includes(key);
      onTyping(field, () => {
        const figure = { [key]: numberIn(field) };
        draft.edit({ ...draft.site, ...(isSpacing ? { spacing: figure } : figure) }, field);
      });
      if (key in app.station) field.placeholder = Number(app.station[key].toFixed(1));
    }
  }

  show(site) {
    const fields = this.#fields;
    const isReal = !isSimulated(site.drone);
    const isOther = !isReal && !sceneOf(site);
    showKind(byId("plan-screen"), site.kind);
    for (const button of this.#kinds) button.ariaPressed = button.value === site.kind;
    this.#offerDrones(site);
    Object.assign(this.#otherScene, { hidden: !isOther, value: isOther ? site.drone : "", textContent: site.drone });
    fields.drone.value = isReal ? TELLO : site.drone;
    byId("plan-real").hidden = !isReal;
    byId("plan-usual-address").hidden = site.drone !== TELLO;
    if (isReal) showIn(fields.address, site.drone.replace(TELLO, ""));

    const { lat, lng } = L.latLng(site.takeoff.latitude_deg, site.takeoff.longitude_deg).wrap();
    showIn(fields.place, isOnEarth(site.takeoff) ? `${lat.toFixed(6)}, ${lng.toFixed(6)}` : "");
    showIn(fields.heading, site.takeoff.heading_deg);
    for (const key of ["name", "height_m", "ceiling_m", "detour_m"]) showIn(fields[key], site[key]);
    const [[given, value]] = Object.entries(site.spacing);
    for (const key of ["standoff_m", "detail_mm"]) {
      showIn(fields[key], value && (value * app.station[key]) / app.station[given], key === given ? 3 : 1);
    }
  }

  #offerDrones(site) {
    const scenes = scenesFor(app.station.scenes, site);
    if (scenes[0] === this.#offered) return;
    this.#offered = scenes[0];
    const simulated = scenes.map(({ name }) => new Option(`Simulation: ${name}`, `sim:${name}`));
    const real = isRig(scenes[0]) ? [] : [new Option("A real Tello", TELLO)];
    this.#fields.drone.replaceChildren(...simulated, this.#otherScene, ...real);
  }
}
