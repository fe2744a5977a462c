// The fields that name a drone, under Plan and under Connect.
import { app } from "./app.js";
import { byId, element, setText } from "./dom.js";
import { droneUrl, hasGps, MAVLINK, readDrone, TELLO } from "./drones.js";
import { isRig, scenesFor } from "./kinds.js";
import { showIn } from "./plan/fields.js";

const USUAL = { [TELLO]: "192.168.10.1", [MAVLINK]: "udpin:0.0.0.0:14550" };
const REAL = { [TELLO]: "A real Tello", [MAVLINK]: "A real PX4 or ArduPilot drone" };

export class DronePicker {
  #part;
  #offered = null;
  #otherScene = element("option", { hidden: true }); // For a plan that names a GLB file, or another kind's scene.

  /** `onChange` gets the URL, and the field if it was typed in. `listen(field, act)` says when typing counts. */
  constructor(prefix, listen, onChange) {
    const part = (this.#part = (name) => byId(`${prefix}-${name}`));
    part("drone").onchange = () => {
      part("address").value = part("video").value = "";
      onChange(this.url);
    };
    part("model").onchange = () => onChange(this.url);
    for (const field of [part("address"), part("video")]) listen(field, () => onChange(this.url, field));
    part("usual-address").onclick = () => {
      part("address").value = USUAL[part("drone").value];
      onChange(this.url);
      part("address").focus();
    };
  }

  get url() {
    const [choice, model, address, video] = ["drone", "model", "address", "video"].map(
      (name) => this.#part(name).value,
    );
    return droneUrl(choice in REAL ? { scheme: choice, address, video } : { scene: readDrone(choice).scene, model });
  }

  /** With no address typed, the usual one. */
  get urlOrUsual() {
    const drone = readDrone(this.url);
    return droneUrl({ ...drone, address: drone.address || USUAL[drone.scheme] });
  }

  show(plan, { isFixed = false } = {}) {
    const [part, scenes] = [this.#part, scenesFor(app.station.scenes, plan)];
    const { scene, model, scheme, address, video } = readDrone(plan.drone);
    const [value, isOther] = [scheme ?? droneUrl({ scene }), !scheme && !scenes.some(({ name }) => name === scene)];
    this.#offer(scenes);
    const textContent = `Simulation: ${scene?.split(/[\\/]/).at(-1)}`;
    Object.assign(this.#otherScene, { hidden: !isOther, value: isOther ? value : "", textContent });
    part("drone").value = value;
    Object.assign(part("model"), {
      value: model ?? "",
      hidden: Boolean(scheme) || (plan.kind === "goto" && isRig(plan)),
    });
    setText(
      part("model").options[0],
      hasGps(droneUrl({ scene })) ? "As usual here: ArduPilot" : "As usual here: a Tello",
    );
    part("real").hidden = !scheme;
    part("video").parentNode.hidden = scheme !== MAVLINK;
    part("usual-address").hidden = address !== "" || (plan.kind === "survey" && scheme === TELLO);
    setText(part("usual-address"), `Use the usual one, ${USUAL[scheme]}`);
    setText(part("address-name"), scheme === MAVLINK ? "Connection" : "Address");
    showIn(part("address"), address);
    showIn(part("video"), video);
    for (const name of ["drone", "model", "address", "video"]) part(name).disabled = isFixed;
  }

  #offer(scenes) {
    if (scenes[0] === this.#offered) return;
    this.#offered = scenes[0];
    const simulated = scenes.map(({ name }) => new Option(`Simulation: ${name}`, droneUrl({ scene: name })));
    const real = isRig(scenes[0]) ? [] : Object.entries(REAL).map(([scheme, name]) => new Option(name, scheme));
    this.#part("drone").replaceChildren(...simulated, this.#otherScene, ...real);
  }
}
