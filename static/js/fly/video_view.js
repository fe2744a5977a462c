// The drone's picture, with the points that the tracker follows.
import { byId, setText, themeColour } from "../dom.js";
import * as format from "../format.js";
import { asSwitch } from "./layout.js";

const STALE_S = 2;
const WIDEST_PX = 960;

export class VideoView {
  #canvas;
  #caption;
  #note;
  #colour = themeColour("accent");
  #drawn = null;
  #isDecoding = false;
  #showsPoints = asSwitch(byId("fly-points"), () => (this.#drawn = null));

  constructor(section) {
    [this.#canvas, this.#caption, this.#note] = ["canvas", "h2 span", ".note"].map((part) =>
      section.querySelector(part),
    );
    new ResizeObserver(() => (this.#drawn = null)).observe(section);
  }

  /** `number` is that of a survey's drone. */
  show(flight, number = null) {
    const preview = flight.latest("preview");
    const isStale = Boolean(preview) && (!flight.flying || flight.age("preview") > STALE_S);
    this.#canvas.hidden = !preview;
    this.#canvas.classList.toggle("stale", isStale);
    setText(this.#note, preview ? "" : flight.flying ? "Waiting for video" : "No video");
    if (!preview) return setText(this.#caption, "");
    const live = !number && `${format.count(preview.points.byteLength / 8)} points`;
    const age = !flight.flying ? "ended" : isStale ? `${format.seconds(flight.age("preview"))} old` : live;
    setText(this.#caption, [number && `drone ${number}`, age].filter(Boolean).join(", "));
    if (preview !== this.#drawn && !this.#isDecoding) this.#draw(preview);
  }

  async #draw(preview) {
    [this.#drawn, this.#isDecoding] = [preview, true];
    const picture = await createImageBitmap(new Blob([preview.jpeg], { type: "image/jpeg" })).catch(() => null);
    this.#isDecoding = false;
    if (!picture) return;
    const canvas = this.#canvas;
    const fittedPx = Math.min(canvas.clientWidth, (canvas.clientHeight * picture.width) / picture.height);
    const width = Math.round(Math.min(fittedPx * devicePixelRatio, WIDEST_PX));
    const height = Math.round((width * picture.height) / picture.width);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d", { alpha: false });
    context.drawImage(picture, 0, 0, width, height);
    picture.close();
    if (this.#showsPoints()) this.#drawPoints(context, new Float32Array(preview.points), width, height);
  }

  /** On a dark rim, so that they show against sky too. */
  #drawPoints(context, shares, width, height) {
    const sidePx = Math.max(2, Math.round(width / 220));
    for (const [colour, side] of [
      ["#000a", sidePx + 2],
      [this.#colour, sidePx],
    ]) {
      context.fillStyle = colour;
      for (let at = 0; at < shares.length; at += 2) {
        context.fillRect(
          Math.round(shares[at] * width) - side / 2,
          Math.round(shares[at + 1] * height) - side / 2,
          side,
          side,
        );
      }
    }
  }
}
