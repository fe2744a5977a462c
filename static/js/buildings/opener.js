// Opens aerial pictures: each is uploaded and becomes a mission, and Review then follows the search for its buildings.
import { api } from "../api.js";
import { app } from "../app.js";
import { element, setText } from "../dom.js";
import { beginUpload, Sender } from "../import/sender.js";

export class PictureOpener {
  #files = element("input", { type: "file", multiple: true, accept: "image/*,.tif,.tiff,.heic", hidden: true });
  #choose = element("button", { type: "button", onclick: () => this.#files.click() }, "Open aerial pictures…");
  #state = element("p", { role: "status" });
  #share = element("progress", { ariaLabel: "Upload", hidden: true });
  #cancel = element("button", { type: "button", className: "link", hidden: true }, "Cancel");

  constructor(container) {
    container.classList.add("group", "picture-opener");
    container.append(this.#choose, this.#files, this.#state, this.#share, this.#cancel);
    this.#files.onchange = () => this.#run(() => this.#sendAll([...this.#files.files]));
  }

  /** Has the simulator take the picture. */
  photograph(scene) {
    return this.#run(() => api.post(`scenes/${scene}/picture`));
  }

  async #run(makeJob) {
    if (this.#choose.disabled) return;
    const screen = app.screen;
    this.#choose.disabled = true;
    try {
      const job = await makeJob();
      this.#say("");
      if (job && app.screen === screen) app.go("review", job.mission_id);
    } catch (error) {
      this.#say(error.message, "fault");
    }
    [this.#choose.disabled, this.#share.hidden, this.#cancel.hidden, this.#files.value] = [false, true, true, ""];
    app.emit("missions");
  }

  /** Gives the first one's job. Those that were sent before a Cancel are kept. */
  async #sendAll(files) {
    const jobs = [];
    for (const file of files) {
      const job = await this.#send(file);
      if (!job) break;
      jobs.push(job);
    }
    return jobs[0];
  }

  async #send(file) {
    const [picks, sender] = [[{ name: file.name, file }], new Sender()];
    const upload = await beginUpload(picks);
    const [sent] = upload.files;
    const show = () => {
      this.#say(
        sender.waitingFor ? `${file.name} waits for the ${sender.waitingFor}.` : `Sending ${file.name}`,
        "quiet",
      );
      Object.assign(this.#share, { hidden: false, max: sent.bytes, value: sent.received });
    };
    if (upload.kind === "picture") {
      Object.assign(this.#cancel, { hidden: false, onclick: () => sender.stop() });
      show();
      await sender.send(upload, picks, show);
      if (sent.received === sent.bytes) return api.post(`uploads/${upload.id}/import`, {});
    }
    await api.delete(`uploads/${upload.id}`);
    if (upload.kind !== "picture") throw new Error(`${file.name} is no picture. Give a photo or a GeoTIFF.`);
    return null;
  }

  #say(text, className = "") {
    setText(this.#state, text);
    this.#state.className = className;
  }
}
