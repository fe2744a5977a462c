// The menu of base maps: choose one, add a file, or delete one.
import { api, ApiError, headers, urlOf } from "../api.js";
import { app } from "../app.js";
import { askFirst } from "../deliberate.js";
import { byId, element, setText } from "../dom.js";
import * as format from "../format.js";
import { baseMaps } from "../views/base_maps.js";
import { deleteButton } from "./fields.js";
import { told } from "./notice.js";

const KINDS = { grid: "", online: "needs the internet", mbtiles: "MBTiles", geotiff: "GeoTIFF", picture: "aerial picture" };
const BROKEN_OFF = "The upload broke off. Check that the station is running, and that the file is a map.";

export class BaseMapPicker {
  #menu = byId("plan-maps");
  #onChosen;
  #listed = null;
  #upload = null;

  constructor(onChosen) {
    this.#onChosen = onChosen;
    const button = byId("plan-maps-button");
    button.onclick = () => {
      if (this.#menu.hidden) baseMaps.refresh(); // Another browser may have added one.
      this.#toggle(this.#menu.hidden);
    };
    this.#menu.onkeydown = button.onkeydown = ({ key }) => {
      if (key !== "Escape") return;
      this.#toggle(false);
      button.focus();
    };
    addEventListener("pointerdown", ({ target }) => {
      if (!this.#upload && !this.#menu.contains(target) && !button.contains(target)) this.#toggle(false);
    });
    byId("plan-stop-upload").onclick = () => this.#upload.abort();
    app.on("basemap", () => this.#show());
    this.#show();
  }

  async add(file) {
    if (this.#upload) throw new ApiError("Another map is still being added. Wait for it, or cancel it.");
    if (app.flight?.running) throw new ApiError("A flight needs the station's cores. Add the map when it has ended.");
    this.#toggle(true);
    const added = await this.#send(file).finally(() => this.#showUpload((this.#upload = null)));
    if (!added) return;
    await baseMaps.refresh();
    this.#choose(added);
    this.#toggle(false);
  }

  /** Unlike fetch, XMLHttpRequest tells how much has gone. Gives null if it was cancelled. */
  #send(file) {
    return new Promise((resolve, reject) => {
      const request = (this.#upload = Object.assign(new XMLHttpRequest(), { responseType: "json" }));
      request.open("POST", urlOf(`basemaps?name=${encodeURIComponent(file.name)}`));
      for (const header of Object.entries({ ...headers, "Content-Type": "application/octet-stream" })) {
        request.setRequestHeader(...header);
      }
      request.upload.onprogress = ({ loaded, total }) => this.#showUpload(`Sending ${file.name}`, loaded / total);
      request.upload.onload = () => this.#showUpload(`Preparing ${file.name}`);
      request.onabort = () => resolve(null);
      request.onerror = request.onload = () =>
        request.status === 201
          ? resolve(request.response)
          : reject(new ApiError(request.response?.message ?? BROKEN_OFF, request.status));
      this.#showUpload(`Sending ${file.name}`, 0);
      request.send(file);
    });
  }

  #showUpload(stage, share = null) {
    byId("plan-upload").hidden = !stage;
    byId("plan-add-map").hidden = Boolean(stage);
    setText(byId("plan-upload-stage"), stage ?? "");
    if (share === null) byId("plan-upload-share").removeAttribute("value");
    else byId("plan-upload-share").value = share;
  }

  #toggle(isOpen) {
    this.#menu.hidden = !isOpen;
    byId("plan-maps-button").ariaExpanded = isOpen;
  }

  #choose(basemap) {
    baseMaps.choose(basemap.id);
    this.#onChosen(basemap);
  }

  #show() {
    const [list, ids] = [byId("plan-map-list"), baseMaps.all.map(({ id }) => id).join()];
    if (ids !== this.#listed) list.replaceChildren(...baseMaps.all.map((basemap) => this.#row(basemap)));
    this.#listed = ids;
    for (const radio of list.querySelectorAll("input")) radio.checked = radio.value === baseMaps.chosen.id;
    setText(byId("plan-map-name"), baseMaps.chosen.name);
  }

  #row(basemap) {
    const { id, name, kind, size_bytes } = basemap;
    const radio = element("input", { type: "radio", name: "basemap", value: id, onclick: () => this.#choose(basemap) });
    const size = size_bytes ? `, ${format.bytes(size_bytes)}` : "";
    const remark = element("span", { className: "quiet" }, KINDS[kind], size);
    const label = element("label", { className: "tick" }, radio, element("span", {}, name, remark));
    if (!size_bytes) return element("li", {}, label);
    const onclick = told(async ({ target }) => {
      if (!(await askFirst(target, `Delete ${name} from the station?`, "Delete"))) return;
      if (baseMaps.chosen.id === id) baseMaps.choose("grid");
      await api.delete(`basemaps/${id}`);
      await baseMaps.refresh();
      byId("plan-add-map").focus();
    });
    return element("li", {}, label, deleteButton(name, onclick));
  }
}
