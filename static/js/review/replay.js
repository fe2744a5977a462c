// The timeline under the view: play, scrub, and what the drone saw, read and was told at that moment.
import { byId, element, setText } from "../dom.js";
import * as format from "../format.js";
import { photoName } from "./photo_inset.js";
import { indexAt } from "./track_layer.js";

const PER_SECOND = { seconds: 1, photos: 2 };
const TICK_MS = 40;
const COMMANDS_SHOWN = 4;

export class Replay {
  #track;
  #inset;
  #slider = byId("review-time");
  #missionId = null;
  #timeline = null;
  #at = null; // Null until the replay is begun, and again when its picture is closed.
  #timer = null;

  constructor(track, inset) {
    [this.#track, this.#inset] = [track, inset];
    byId("review-play").onclick = () => this.#toggle();
    this.#slider.oninput = () => {
      this.pause();
      this.#goTo(Math.min(this.#slider.valueAsNumber, this.#timeline.end));
    };
    this.#slider.onkeydown = (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      this.#toggle();
    };
  }

  /** Null takes the timeline away. */
  show(missionId, timeline) {
    this.pause();
    [this.#missionId, this.#timeline, this.#at] = [missionId, timeline, null];
    this.#track.show(timeline);
    byId("review-replay").hidden = !timeline?.end;
    if (!timeline?.end) return;
    this.#slider.max = Math.ceil(timeline.end);
    byId("review-readings").hidden = timeline.clock !== "seconds";
    const ticks = timeline.swaps.map((at) => {
      const tick = element("i", { title: "Battery swap" });
      tick.style.left = `${(100 * at) / this.#slider.max}%`;
      return tick;
    });
    byId("review-swaps").replaceChildren(...ticks);
    this.#describe(0);
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    Object.assign(byId("review-play"), { ariaLabel: "Play", className: "" });
  }

  #toggle() {
    if (this.#timer) return this.pause();
    const { end, clock } = this.#timeline;
    let lastMs = performance.now();
    this.#goTo(this.#slider.valueAsNumber >= end ? 0 : (this.#at ?? this.#slider.valueAsNumber));
    this.#timer = setInterval(() => {
      const elapsedS = (performance.now() - lastMs) / 1000;
      lastMs = performance.now();
      this.#goTo(Math.min(end, this.#at + elapsedS * PER_SECOND[clock] * byId("review-speed").value));
      if (this.#at === end) this.pause();
    }, TICK_MS);
    Object.assign(byId("review-play"), { ariaLabel: "Pause", className: "is-playing" });
  }

  #end = () => {
    this.pause();
    this.#track.at = this.#at = null;
  };

  #goTo(at) {
    const { photos, swaps } = this.#timeline;
    this.#track.at = this.#at = at;
    this.#describe(at);
    if (!photos.length) return;
    // A flight's first photo comes some seconds after its start. Until then there is none, not the last flight's.
    const photo = photos[indexAt(photos, at)];
    const isOfThisFlight = photo && !swaps.some((swap) => photo.at < swap && swap <= at);
    const path = isOfThisFlight ? `missions/${this.#missionId}/photos/${photo.number}` : null;
    this.#inset.show({ path, caption: path ? photoName(photo.name) : "No picture yet", onEnd: this.#end });
  }

  #describe(at) {
    const { clock, end, readings, commands, swaps } = this.#timeline;
    const write = clock === "seconds" ? format.clock : (count) => Math.floor(count) + 1;
    const place = `${clock === "photos" ? "Photo " : ""}${write(at)} of ${write(end)}`;
    Object.assign(this.#slider, { value: at < end ? Math.floor(at) : this.#slider.max, ariaValueText: place });
    setText(byId("review-clock"), place);

    const reading = readings[Math.max(0, indexAt(readings, at))];
    const flight = 1 + swaps.filter((swap) => swap <= at).length;
    setText(byId("review-battery"), format.percent(reading && reading.battery_pct / 100));
    setText(byId("review-height"), format.metres(reading?.height_m));
    setText(byId("review-flight"), `${flight} of ${swaps.length + 1}`);
    byId("review-flight").parentElement.hidden = !swaps.length;
    const said = commands.slice(0, indexAt(commands, at) + 1).slice(-COMMANDS_SHOWN);
    const lines = said.map(({ is_reply, text }) => element("li", { className: is_reply ? "reply" : "" }, text));
    byId("review-commands").replaceChildren(...lines.reverse());
  }
}
