// The Import screen: footage or an archive goes in, and the queue shows the work on it.
import { byId } from "../dom.js";
import { chosenFiles, droppedFiles } from "./dropped_files.js";
import { Queue } from "./queue.js";
import { UploadForm } from "./upload_form.js";

export class Screen {
  #queue = new Queue();
  #form;

  constructor(root) {
    this.#form = new UploadForm(() => root.hidden || this.#queue.watch());
    for (const picker of ["files", "folder"]) {
      const input = byId(`import-${picker}`);
      byId(`import-choose-${picker}`).onclick = () => input.click();
      input.onchange = () => {
        this.#take(chosenFiles(input));
        input.value = ""; // So that the same files can be chosen again.
      };
    }
    // The whole page takes a drop. One that missed the zone would open the file in its place, without Hold and Land.
    const whileShown = (act) => (event) => {
      if (root.hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      byId("import-drop").classList.toggle("over", event.type === "dragover");
      act?.(event);
    };
    addEventListener("dragover", whileShown());
    addEventListener("dragleave", whileShown());
    addEventListener("drop", whileShown(({ dataTransfer }) => this.#take(droppedFiles(dataTransfer))));
  }

  enter() {
    this.#queue.watch();
    this.#form.recall().catch((error) => error.status && this.#form.fail(error.message));
  }

  leave() {
    this.#queue.stop();
  }

  async #take(picks) {
    try {
      await this.#form.take(await picks);
    } catch (error) {
      const isUnreadable = error instanceof DOMException;
      this.#form.fail(isUnreadable ? "The browser cannot read that folder. Use “Choose a folder”." : error.message);
    }
  }
}
