// One upload, from the drop to its job. The bytes go while the user chooses the options.
import { api } from "../api.js";
import { askFirst } from "../deliberate.js";
import { byId, setText } from "../dom.js";
import * as format from "../format.js";
import { timeLeft } from "../jobs.js";
import { Options } from "./options.js";
import { beginUpload, isWhole, needed, Sender, sum } from "./sender.js";

const MAX_FILES = 10_000;
const ROLES = {
  video: "One video",
  picture: "One aerial picture",
  archive: "A mission archive",
  gps: "GPS subtitles",
  log: "a flight log",
  camera: "a camera file",
};
const WAITS = {
  station: "The station does not answer. The upload goes on when it is back.",
  landing: "A drone is flying. The upload goes on after the landing.",
  files: "This upload was interrupted. Drop the same files again, and it goes on from here.",
};

export class UploadForm {
  #upload = null;
  #picks = null;
  #sender = null;
  #isWanted = false;
  #isStarting = false;
  #options = new Options((fault) => this.fail(fault));
  #onQueued;

  constructor(onQueued) {
    this.#onQueued = onQueued;
    byId("import-discard").onclick = () => this.#discard().catch((error) => this.fail(error.message));
    byId("import-again").onclick = () => this.#send();
    byId("import-form").onsubmit = (event) => {
      event.preventDefault();
      this.#isWanted = true;
      this.#startIfReady();
    };
  }

  /** Shows an upload that a reload or another browser left unfinished, if there is one. */
  async recall() {
    if (this.#picks) return;
    const { items } = await api.get("uploads");
    if (!this.#picks) this.#show(items.find(({ id }) => id === this.#upload?.id) ?? items[0] ?? null, null);
  }

  async take(picks) {
    if (this.#sender) throw new Error("One upload goes at a time. Wait for this one, or discard it.");
    if (!picks.length) throw new Error("There are no files in that. Give a video or a folder of photos.");
    if (picks.length > MAX_FILES) throw new Error(`That is over ${format.count(MAX_FILES)} files. Give fewer.`);
    this.#show(await beginUpload(picks), picks);
    byId("import-title").focus();
    await this.#send();
  }

  fail(message) {
    setText(byId("import-fault"), message);
  }

  #show(upload, picks) {
    this.#sender?.stop();
    if (upload?.id !== this.#upload?.id) byId("import-form").querySelector(".question button")?.click();
    [this.#upload, this.#picks, this.#sender, this.#isWanted] = [upload, picks, null, false];
    byId("import-form").hidden = !upload;
    if (upload) {
      this.#options.showFor(upload);
      setText(byId("import-title"), upload.kind === "photos" ? upload.name : lastName(mainFile(upload)));
      setText(byId("import-contents"), contents(upload));
    }
    this.#render();
  }

  async #send() {
    const sender = (this.#sender = new Sender());
    this.fail("");
    this.#render();
    const fault = await sender.send(this.#upload, this.#picks, () => this.#render()).catch((error) => error);
    if (sender !== this.#sender) return;
    this.#sender = null;
    if (fault) this.#stumble(fault);
    await this.#startIfReady();
  }

  async #startIfReady() {
    if (this.#isWanted && !this.#isStarting && !this.#sender && isWhole(this.#upload)) {
      this.#isStarting = true;
      this.#render();
      try {
        await api.post(`uploads/${this.#upload.id}/import`, this.#options.body);
        this.#close();
        this.#onQueued();
      } catch (error) {
        this.#stumble(error);
      }
      this.#isStarting = false;
    }
    this.#render();
  }

  #stumble(error) {
    this.#isWanted = false;
    if (error.status === 404) this.#show(null, null);
    this.fail(error.message);
  }

  async #discard() {
    const question = "Discard this upload? Your own files stay as they are.";
    if (!(await askFirst(byId("import-discard"), question, "Discard"))) return;
    const { id } = this.#upload;
    this.#show(null, null);
    await api.delete(`uploads/${id}`);
    this.#close();
  }

  #close() {
    this.fail("");
    this.#show(null, null);
    if (document.activeElement === document.body || byId("import-form").contains(document.activeElement))
      byId("import-choose-files").focus();
    this.recall().catch((error) => this.fail(error.message));
  }

  #render() {
    const [upload, sender] = [this.#upload, this.#sender];
    byId("import-drop").classList.toggle("small", Boolean(upload));
    if (!upload) return;
    const [received, bytes] = ["received", "bytes"].map((field) => sum(needed(upload), field));
    const [speed, isStuck] = [sender?.bytesPerSecond, !sender && received < bytes];
    Object.assign(byId("import-progress"), { max: bytes, value: received });
    const part = received < bytes ? `${format.bytes(received)} of` : "Uploaded,";
    setText(byId("import-sent"), `${part} ${format.bytes(bytes)}`);
    setText(byId("import-speed"), speed ? `${format.bytes(speed)}/s · ${timeLeft((bytes - received) / speed)}` : "");
    const waitingFor = isStuck && !this.#picks ? "files" : sender?.waitingFor;
    setText(byId("import-upload-state"), WAITS[waitingFor] ?? "");
    byId("import-upload-state").classList.toggle("warning", waitingFor !== "landing");
    byId("import-again").hidden = !(isStuck && this.#picks);
    const verb = { archive: "Restore the mission", picture: "Find the buildings" }[upload.kind] ?? "Make the model";
    setText(byId("import-start"), this.#isWanted && sender ? "It starts when the upload ends" : verb);
    byId("import-start").disabled = isStuck || this.#isWanted;
  }
}

const lastName = ({ name }) => name.split("/").at(-1);
const mainFile = ({ files, kind }) => files.find(({ role }) => role === kind);

function contents(upload) {
  const [files, plural] = [needed(upload), (count, noun) => `${format.count(count)} ${noun}${count === 1 ? "" : "s"}`];
  const photos = files.filter(({ role }) => role === "photo").length;
  const parts = Object.keys(ROLES).flatMap((role) => (files.some((file) => file.role === role) ? ROLES[role] : []));
  const list = new Intl.ListFormat("en-GB").format([...(photos ? [plural(photos, "photo")] : []), ...parts]);
  const others = upload.files.filter((file) => !file.url && !lastName(file).startsWith(".")).map(lastName);
  const more = others.length > 3 ? ` and ${plural(others.length - 3, "other file")}` : "";
  return others.length ? `${list}. Left out: ${others.slice(0, 3).join(", ")}${more}.` : `${list}.`;
}
