// The saved measurements: a row and a shape for each, with renaming, deleting and the taped length.
import * as THREE from "three";
import { askFirst } from "../deliberate.js";
import { byId, element } from "../dom.js";
import { shapeOf, withDoubt } from "./quantities.js";

const link = (text, about, onclick) =>
  element("button", { type: "button", className: "link", ariaLabel: `${text}: ${about}`, onclick }, text);

export class MeasurementList {
  #sketch;
  #actions;
  #items = [];
  #tapedId = null;
  #rows = new Map();
  #litId = null;
  #isDrawn = true;

  /** `actions` has `rename(item, name)`, `remove(item)` and `tape(item, lengthM)`. Each may throw its reason. */
  constructor(sketch, actions) {
    [this.#sketch, this.#actions] = [sketch, actions];
  }

  set isDrawn(isDrawn) {
    this.#isDrawn = isDrawn;
    this.#draw();
  }

  /** Unchanged rows are left in place, so that a refresh takes no half-typed name or length away. */
  show(items, tapedId) {
    [this.#items, this.#tapedId] = [items, tapedId];
    const [list, before] = [byId("review-measurements"), this.#rows];
    const focusedId = list.contains(document.activeElement) && document.activeElement.closest("li").dataset.id;
    const keyed = items.map((item) => [JSON.stringify([item, item.id === tapedId]), item]).reverse();
    this.#rows = new Map(keyed.map(([key, item]) => [key, before.get(key) ?? this.#row(item)]));
    for (const [key, row] of before) if (!this.#rows.has(key)) row.remove();
    [...this.#rows.values()].forEach((row, index) => {
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    });
    if (focusedId && !list.contains(document.activeElement))
      (list.querySelector(`[data-id="${focusedId}"] button`) ?? byId("review-measure-tab")).focus();
    byId("review-no-measurements").hidden = items.length > 0;
    byId("review-doubt").hidden = !items.length;
    this.#draw();
  }

  #draw() {
    const shapes = this.#items
      .filter(({ outdated }) => this.#isDrawn && !outdated)
      .map((item) => {
        const points = item.points.map((point) => new THREE.Vector3(...point));
        const isLit = item.id === this.#litId;
        const label = isLit ? `${item.name}: ${withDoubt(item)}` : withDoubt(item);
        return { ...shapeOf(item.kind, points), label, tone: isLit ? "lit" : "" };
      });
    this.#sketch.show("saved", shapes);
  }

  #row(item) {
    const { rename, remove, tape } = this.#actions;
    const problem = element("p", { className: "fault", role: "alert" });
    const nameField = { label: "Name", verb: "Rename", value: item.name, maxLength: 80 };
    const lengthField = { label: "True length in m", verb: "Rescale", type: "number", min: 0.001, step: "any" };
    const edit = (field, act) => (event) => this.#askFor(event.target, problem, field, act);
    const onDelete = async ({ target }) => {
      if (!(await askFirst(target, `Delete ${item.name}?`, "Delete"))) return;
      await remove(item).catch((error) => (problem.textContent = error.message));
    };
    const canTape = ["distance", "height"].includes(item.kind) && !item.outdated;
    const links = [
      canTape &&
        link(
          "I taped this",
          item.name,
          edit(lengthField, (text) => tape(item, Number(text))),
        ),
      link(
        "Rename",
        item.name,
        edit(nameField, (text) => rename(item, text.trim())),
      ),
      link("Delete", item.name, onDelete),
    ];
    const title = element("span", { className: "name" }, item.name);
    if (item.id === this.#tapedId) title.append(" ", element("span", { className: "badge" }, "Taped"));
    const row = element(
      "li",
      {},
      element("p", { className: "between" }, title, element("b", {}, withDoubt(item))),
      element("p", { className: "warning" }, item.note ?? ""),
      element("div", { className: "links" }, ...links.filter(Boolean)),
      problem,
    );
    row.dataset.id = item.id;
    const light = (id) => () => {
      this.#litId = id;
      this.#draw();
    };
    for (const name of ["pointerenter", "focusin"]) row.addEventListener(name, light(item.id));
    for (const name of ["pointerleave", "focusout"]) row.addEventListener(name, light(null));
    return row;
  }

  /** Puts one field in the place of a row's links, until it is sent or called off. */
  #askFor(opener, problem, { label, verb, ...properties }, act) {
    const input = element("input", { required: true, ...properties });
    const close = () => {
      form.remove();
      problem.textContent = "";
      opener.parentElement.hidden = false;
      opener.focus();
    };
    const send = element("button", { className: "primary" }, verb);
    const cancel = element("button", { type: "button", onclick: close }, "Cancel");
    const form = element("form", {}, element("label", { className: "field" }, label, input), cancel, send);
    form.addEventListener("keydown", ({ key }) => key === "Escape" && close());
    form.onsubmit = async (event) => {
      event.preventDefault();
      send.disabled = true;
      await act(input.value).then(close, (error) => (problem.textContent = error.message));
      send.disabled = false;
    };
    opener.parentElement.hidden = true;
    problem.before(form);
    input.focus();
    input.select();
  }
}
