// The Measure tab: the tools, the saved measurements, and where the scale comes from.
import { api } from "../api.js";
import { byId, setText, showAlert } from "../dom.js";
import { MeasureTool } from "./measure_tool.js";
import { MeasurementList } from "./measurement_list.js";

const NO_SCALE = "This model has no scale. Measure a length that you know, then press “I taped this”.";

export class MeasurePanel {
  tool;
  list;
  #shown = null;

  /** `edit(method, path, body)` changes the model, and resolves once the new one is shown. */
  constructor(view, sketch, { edit, onToolChange }) {
    const save = (kind, points) => {
      const body = { kind, points: points.map((point) => point.toArray()), revision: this.#shown.facts.revision };
      return this.#change("post", "", body);
    };
    this.tool = new MeasureTool(view, sketch, { save, onChange: onToolChange });
    this.list = new MeasurementList(sketch, {
      rename: ({ id }, name) => this.#change("patch", `/${id}`, { name }),
      remove: ({ id }) => this.#change("delete", `/${id}`),
      tape: ({ id }, lengthM) => edit("put", "scale", { measurement_id: id, length_m: lengthM }),
    });
    byId("review-untape").onclick = () => edit("delete", "scale").catch((error) => showAlert(error.message));
  }

  clear() {
    this.#shown = null;
    this.tool.choose(null);
    this.list.show([], null);
  }

  async show(missionId, facts, signal) {
    if (this.#shown && facts.revision !== this.#shown.facts.revision) this.tool.choose(null);
    this.#shown = { missionId, facts, signal };
    this.tool.unit = facts.unit;
    const { tape, unit } = facts;
    setText(byId("review-scale"), tape ? `Scaled to a taped length of ${tape.length_m} m.` : unit ? "" : NO_SCALE);
    byId("review-scale").parentElement.hidden = Boolean(unit && !tape);
    byId("review-untape").hidden = !tape;
    await this.#fetch();
  }

  async #change(method, path, body) {
    await api[method](`missions/${this.#shown.missionId}/measurements${path}`, body);
    await this.#fetch();
  }

  async #fetch() {
    const shown = this.#shown;
    if (!shown) return;
    const { items } = await api.get(`missions/${shown.missionId}/measurements`, shown.signal);
    if (shown === this.#shown) this.list.show(items, shown.facts.tape?.measurement_id ?? null);
  }
}
