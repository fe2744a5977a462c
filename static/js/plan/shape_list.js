// The list of shapes, and the fields of the one that is selected. With no target, the same fields type one.
import { byId, element, setText } from "../dom.js";
import * as format from "../format.js";
import { draft } from "./draft.js";
import { deleteButton, numberIn, onTyping, showIn } from "./fields.js";
import { aimTitle, fitted, measure, titles } from "./shapes.js";
import * as sites from "./site.js";
import { ROLE_CLASSES } from "./site_editor.js";

const ORDER = ["target", "fence", null, "no-fly"];
const isUndecided = ({ role }) => role === null;

export class ShapeList {
  #list = byId("plan-shapes");
  #figures = ["ahead", "left", "size"].map((name) => byId(`plan-${name}`));
  #onChosen;
  #shown = null;
  #roleChange = null;

  /** `onChosen` is given a shape that the user picked from the list. */
  constructor({ onChosen, onFault }) {
    this.#onChosen = onChosen;
    for (const field of this.#figures) {
      onTyping(field, () => this.#typed(field) || onFault());
      field.onblur = () => field.value === "" && sites.selectedOf(draft.site) >= 0 && draft.select(draft.site.selected);
    }
    byId("plan-role").onchange = ({ target }) => this.#giveRole(target.value);
    byId("plan-scene-target").onclick = () => draft.edit(sites.withSceneTarget(draft.site));
    byId("plan-scene-area").onclick = () => draft.edit(sites.withSceneArea(draft.site));
    byId("plan-all-no-fly").onclick = () => {
      const shapes = draft.site.shapes.map((shape) => (isUndecided(shape) ? { ...shape, role: "no-fly" } : shape));
      draft.edit({ ...draft.site, shapes });
    };
    byId("plan-drop-undecided").onclick = () => draft.edit(sites.withoutShapes(draft.site, isUndecided));
  }

  show(site) {
    const [index, frame, names] = [sites.selectedOf(site), sites.frameOf(site), titles(site)];
    const shape = site.shapes[index];
    this.#showRows(site, frame, names);

    const undecided = site.shapes.filter(isUndecided).length;
    byId("plan-undecided").hidden = undecided < 2;
    setText(byId("plan-undecided-count"), `${format.count(undecided)} shapes have no role.`);
    byId("plan-selection").hidden = !shape && site.kind !== "scan";
    byId("plan-role").querySelector("[value=target]").disabled = site.kind === "goto";
    setText(byId("plan-role").querySelector("[value=target]"), aimTitle(site));
    setText(byId("plan-selected"), shape ? names[index] : "Type the target");
    byId("plan-role").hidden = !shape;
    byId("plan-role").value = shape?.role ?? "";
    const hasOwn = !sites.sceneOf(site) || Boolean(sites.targetOf(site)?.isDefault);
    byId("plan-scene-target").hidden = hasOwn;
    byId("plan-scene-area").hidden = hasOwn || site.buildings_from !== null;
    const { middle = [], sizeM } = shape ? measure(frame, shape) : {};
    [middle[0], middle[1], sizeM].forEach((value, at) => showIn(this.#figures[at], value));
  }

  /** The arrow keys pass through other roles on their way. Those must not cost the target or the fence theirs. */
  #giveRole(role) {
    const before = this.#roleChange?.after === draft.site ? this.#roleChange.before : draft.site;
    this.#roleChange = { before, after: sites.withRole(before, sites.selectedOf(before), role) };
    draft.edit(this.#roleChange.after, before);
  }

  /** Gives whether the figures made a shape. */
  #typed(field) {
    const [site, index] = [draft.site, sites.selectedOf(draft.site)];
    const [ahead, left, sizeM] = this.#figures.map(numberIn);
    if (ahead === null || sizeM === null || !this.#figures.every((each) => each.validity.valid)) return false;
    if (index < 0) {
      draft.edit(sites.withTypedTarget(site, { ahead_m: ahead, left_m: left ?? 0, radius_m: sizeM / 2 }), field);
    } else {
      const change = field === this.#figures[2] ? { sizeM } : { middle: [ahead, left ?? 0] };
      draft.edit(sites.withShape(site, index, fitted(sites.frameOf(site), site.shapes[index], change)), field);
    }
    return true;
  }

  #showRows(site, frame, names) {
    const selected = sites.selectedOf(site);
    const rows = site.shapes.map((shape, index) => ({
      role: shape.role,
      index,
      title: names[index],
      remark: isUndecided(shape) ? "no role" : format.metres(measure(frame, shape).sizeM),
    }));
    if (site.kind !== "goto" && !sites.targetOf(site)) {
      rows.push({ role: "target", index: -1, title: aimTitle(site), remark: "none yet" });
    }
    if (!rows.some(({ role }) => role === "fence")) rows.push({ role: "fence", title: "Fence", remark: "automatic" });
    rows.sort((one, other) => ORDER.indexOf(one.role) - ORDER.indexOf(other.role));
    const summary = JSON.stringify([rows, selected]);
    if (summary === this.#shown) return;
    this.#shown = summary;

    const hadFocus = this.#list.contains(document.activeElement);
    this.#list.replaceChildren(...rows.map((row) => this.#row(row, row.index === selected)));
    const current = this.#list.querySelector("[aria-current]");
    if (hadFocus) (current ?? byId("plan-screen").querySelector("[data-draw=fence]")).focus();
    if (!current) return;
    const below = current.parentNode.offsetTop - this.#list.scrollTop;
    if (below < 0 || below > this.#list.clientHeight - current.offsetHeight) this.#list.scrollTop += below;
  }

  #row({ role, index, title, remark }, isSelected) {
    const texts = [element("span", {}, title), element("span", { className: "quiet" }, remark)];
    const className = `plan-shape ${ROLE_CLASSES[role]}`;
    if (index === undefined) return element("li", {}, element("div", { className }, ...texts));
    const choose = () => {
      draft.select(index < 0 ? null : index);
      if (index >= 0) this.#onChosen(draft.site.shapes[index]);
    };
    const remove = () => draft.edit(sites.withoutShapes(draft.site, (_, at) => at === index));
    return element(
      "li",
      {},
      element("button", { type: "button", className, ariaCurrent: isSelected || null, onclick: choose }, ...texts),
      index < 0 ? "" : deleteButton(title, remove),
    );
  }
}
