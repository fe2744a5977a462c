// The fields of a survey: its aerial picture, its drones, and what they look for.
import { api } from "../api.js";
import { app } from "../app.js";
import { PictureOpener } from "../buildings/opener.js";
import { byId, element, setText } from "../dom.js";
import { droneUrl, MAVLINK, readDrone } from "../drones.js";
import * as format from "../format.js";
import { baseMaps } from "../views/base_maps.js";
import { draft } from "./draft.js";
import { numberIn, onTyping, showIn } from "./fields.js";
import { othersOf, withOther } from "./fleet.js";
import { withPicture } from "./plan_body.js";
import { sceneOf } from "./site.js";

const NO_PICTURE = "With no picture, a first high pass finds the buildings.";

export class SurveyForm {
  #picture = byId("plan-picture");
  #count = byId("plan-drone_count");
  #rows = [];
  #fetchedFor;
  #view;

  /** `onChosen` is called when a picture was chosen, and `onFault` when the count cannot be used. */
  constructor(view, { onChosen, onFault }) {
    const { most_drones, drone_count } = app.station.survey;
    this.#view = view;
    Object.assign(this.#count, { max: most_drones, placeholder: drone_count });
    onTyping(this.#count, () => {
      if (this.#count.validity.valid) draft.edit({ ...draft.site, drone_count: numberIn(this.#count) }, this.#count);
      else onFault();
    });
    byId("plan-gain").onchange = ({ target }) => draft.edit({ ...draft.site, gain: target.value });
    this.#picture.onchange = () => {
      const picture = baseMaps.pictureOf(Number(this.#picture.value));
      if (picture) baseMaps.choose(picture.id);
      draft.edit(picture ? withPicture(draft.site, picture) : { ...draft.site, buildings_from: null });
      onChosen();
    };
    const opener = new PictureOpener(byId("plan-opener"));
    byId("plan-sample").onclick = () => opener.photograph(sceneOf(draft.site).name);
    app.on("basemap", () => this.#offerPictures(draft.site));
  }

  /** The buildings may have been corrected meanwhile. */
  enter() {
    this.#fetchedFor = undefined;
    baseMaps.refresh();
    this.#showBuildings(draft.site);
  }

  show(site) {
    showIn(this.#count, site.drone_count);
    byId("plan-gain").value = site.gain;
    byId("plan-sample").hidden = !sceneOf(site) || site.buildings_from !== null;
    this.#offerPictures(site);
    this.#showOthers(site);
    this.#showBuildings(site);
  }

  #offerPictures({ buildings_from }) {
    const choices = [["None", ""], ...baseMaps.pictures.map(({ name, mission_id }) => [name, mission_id])];
    if (buildings_from !== null && !baseMaps.pictureOf(buildings_from))
      choices.push(["One that is gone", buildings_from]);
    if (this.#picture.dataset.choices !== JSON.stringify(choices)) {
      this.#picture.dataset.choices = JSON.stringify(choices);
      this.#picture.replaceChildren(...choices.map((choice) => new Option(...choice)));
    }
    this.#picture.value = buildings_from ?? "";
  }

  async #showBuildings(site) {
    const id = site.kind === "survey" ? site.buildings_from : null;
    if (id === this.#fetchedFor) return;
    this.#fetchedFor = id;
    const found = id && (await api.get(`missions/${id}/buildings`).catch(() => null)); // The verdict names a fault.
    if (id !== this.#fetchedFor) return;
    this.#view.buildings.show(found?.items ?? []);
    setText(
      byId("plan-picture-note"),
      id === null ? NO_PICTURE : found ? `${format.plural(found.items.length, "building")}.` : "",
    );
    Object.assign(byId("plan-correct"), { hidden: !found, href: `#review/${id}` });
  }

  #showOthers(site) {
    const others = othersOf(site);
    for (const { node } of this.#rows.splice(others.length)) node.remove();
    others.forEach((url, index) => {
      const [{ address, video }, drone] = [(this.#rows[index] ??= this.#addRow(index)), readDrone(url)];
      showIn(address, drone.address);
      showIn(video, drone.video);
      video.parentNode.hidden = drone.scheme !== MAVLINK;
    });
  }

  #addRow(index) {
    const [address, video] = [0, 1].map(() =>
      element("input", { maxLength: 240, spellcheck: false, autocomplete: "off" }),
    );
    video.placeholder = byId("plan-video").placeholder;
    for (const field of [address, video]) {
      onTyping(field, () => {
        const url = droneUrl({
          scheme: readDrone(draft.site.drone).scheme,
          address: address.value,
          video: video.value,
        });
        draft.edit(withOther(draft.site, index, url), field);
      });
    }
    const label = (name, field) => element("label", { className: "field" }, name, field);
    const fields = [label(`Drone ${index + 2}`, address), label(`Video of drone ${index + 2}`, video)];
    const node = element("div", { className: "group" }, ...fields);
    byId("plan-others").append(node);
    return { node, address, video };
  }
}
