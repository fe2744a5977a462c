// How the model is to be made. What is typed outlasts a reload.
import { app } from "../app.js";
import { byId, element, setText } from "../dom.js";

const KEY = "meshpilot.import";
const MAX_CAMERA_BYTES = 100_000;
const FIELDS = {
  ...{ name: "value", quality: "value", marker: "value", depth: "value", tracker: "value" },
  ...{ surroundings: "checked", closed: "checked" },
};
const BACK_ENDS = {
  klt: "Standard",
  droid: "DROID-SLAM: slow without a GPU",
  sweep: "Plane sweep: quick",
  "cds-mvsnet": "CDS-MVSNet: slow without a GPU",
};

const field = (name) => byId(`import-${name}`);
const option = (value) => element("option", { value }, BACK_ENDS[value] ?? value);

export class Options {
  #upload = null;
  /** Undefined for the upload's own, null for none, or { name, content }. */
  #camera;
  #onFault;

  constructor(onFault) {
    this.#onFault = onFault;
    const best = element("option", { value: "" }, "Whichever measures best");
    field("depth").replaceChildren(best, ...app.station.depth_methods.map(option));
    field("tracker").replaceChildren(...app.station.trackers.map(option));
    field("options").oninput = () => this.#changed();
    field("choose-camera").onclick = () => field("camera").click();
    field("camera").onchange = ({ target }) => this.#readCamera(target.files[0]).finally(() => (target.value = ""));
    field("no-camera").onclick = () => {
      this.#setCamera(null);
      field("choose-camera").focus();
    };
  }

  showFor(upload) {
    const kept = JSON.parse(sessionStorage.getItem(KEY));
    const fresh = { name: upload.name, quality: "final", marker: "", depth: "", surroundings: false, closed: false };
    const values = kept?.id === upload.id ? kept : fresh;
    if (!app.station.trackers.includes(values.tracker)) values.tracker = app.station.trackers[0];
    for (const [name, property] of Object.entries(FIELDS)) field(name)[property] = values[name];
    field("options").hidden = ["archive", "picture"].includes(upload.kind);
    field("tracker").parentElement.hidden = upload.kind !== "video" || app.station.trackers.length < 2;
    this.#upload = upload;
    this.#setCamera(values.camera);
  }

  /** For POST /uploads/ID/import. */
  get body() {
    return {
      name: field("name").value.replace(/\s+/g, " ").trim() || undefined,
      quality: field("quality").value,
      depth: field("depth").value || undefined,
      tracker: field("tracker").parentElement.hidden ? undefined : field("tracker").value,
      closed: field("closed").checked,
      keep_surroundings: field("surroundings").checked,
      marker_size_m: field("marker").value ? field("marker").valueAsNumber / 1000 : null,
      camera: this.#camera && this.#camera.content,
    };
  }

  async #readCamera(file) {
    try {
      const content = JSON.parse(await file.slice(0, MAX_CAMERA_BYTES).text());
      if (content?.constructor !== Object) throw new TypeError();
      this.#setCamera({ name: file.name, content });
      this.#onFault("");
    } catch {
      this.#onFault(`${file.name} is not a camera file. Choose one that “meshpilot calibrate” wrote.`);
    }
  }

  #setCamera(camera) {
    this.#camera = camera;
    const used = camera === undefined ? this.#upload.files.find(({ role }) => role === "camera") : camera;
    setText(field("camera-name"), used?.name ?? "Found from the pictures");
    field("no-camera").hidden = !used;
    this.#changed();
  }

  #changed() {
    field("closed").disabled = field("quality").value === "live"; // Only the final mesh can be closed.
    field("closed").checked &&= !field("closed").disabled;
    const values = Object.entries(FIELDS).map(([name, property]) => [name, field(name)[property]]);
    const kept = { ...Object.fromEntries(values), id: this.#upload.id, camera: this.#camera };
    sessionStorage.setItem(KEY, JSON.stringify(kept));
  }
}
