// What a click does when no tool is in hand: it shows the photos behind that point.
import { api } from "../api.js";
import { HOLE } from "./measure_tool.js";
import { photoName } from "./photo_inset.js";

const UNSEEN = "No photo sees this point.";

export class PhotoFinder {
  missionId = null;
  #inset;
  #sketch;
  #search = null;

  constructor(inset, sketch) {
    [this.#inset, this.#sketch] = [inset, sketch];
  }

  async pick(hit) {
    if (!hit) return this.#search && this.#inset.close();
    this.#search?.abort();
    const { signal } = (this.#search = new AbortController());
    const say = (caption) => this.#inset.show({ path: null, caption, onEnd: this.#end });
    this.#sketch.show("photo", hit.isBack ? [] : [{ dots: [hit.point], tone: "sighted" }]);
    if (hit.isBack) return say(HOLE);
    try {
      const { items } = await api.get(
        `missions/${this.missionId}/sightings?${new URLSearchParams({ ...hit.point })}`,
        signal,
      );
      if (items.length) this.#show(items, 0);
      else say(UNSEEN);
    } catch (error) {
      if (!signal.aborted) say(error.message);
    }
  }

  cancel() {
    this.#end();
    this.#inset.close();
  }

  #end = () => {
    this.#search?.abort();
    this.#search = null;
    this.#sketch.show("photo", []);
  };

  #show(items, index) {
    const { number, name, pixel, size } = items[index];
    this.#inset.show({
      path: `missions/${this.missionId}/photos/${number}`,
      caption: `${index + 1} of ${items.length} · ${photoName(name)}`,
      mark: pixel.map((px, axis) => (px + 0.5) / size[axis]),
      step: items.length > 1 && ((by) => this.#show(items, (index + by + items.length) % items.length)),
      onEnd: this.#end,
    });
  }
}
