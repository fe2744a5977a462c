// Plans kept on the station: save the draft, and open, rename, download or delete one.
import { api } from "../api.js";
import { askFirst } from "../deliberate.js";
import { byId, element, setText } from "../dom.js";
import * as format from "../format.js";
import { baseMaps, GRID } from "../views/base_maps.js";
import { draft } from "./draft.js";
import { notify, told } from "./notice.js";
import { planOf, siteOf } from "./plan_body.js";
import { blankSite, hangsOnGuess, withTakeoff } from "./site.js";

const UNNAMED = "Untitled plan";
const PLACE_FIRST = "The take-off point is only a guess. Move it to where the drone will stand, then save.";
const button = (act, marks, ...texts) => element("button", { type: "button", onclick: told(act), ...marks }, ...texts);
const nameOf = (site) => site.name.trim() || UNNAMED;

/** Tells whether the plan has changed since it was saved, without a second copy of it. */
function fingerprint(site) {
  const text = JSON.stringify({ ...planOf(site), name: null });
  let sum = 0;
  for (let index = 0; index < text.length; index++) sum = (Math.imul(sum, 31) + text.charCodeAt(index)) | 0;
  return sum;
}

const asSaved = (site, { id, name }) => ({ id, name, fingerprint: fingerprint(site) });
const amendSaved = (id, change) => draft.amend((site) => (site.saved?.id === id ? { ...site, ...change(site) } : site));

export class SavedPlans {
  #list = byId("plan-saved");
  #onOpened;
  #isSaving = false;

  constructor(onOpened) {
    this.#onOpened = onOpened;
    byId("plan-save").onclick = told(() => this.#save());
    byId("plan-open").onclick = told(() => this.#toggle(byId("plan-library").hidden));
    byId("plan-new").onclick = () => this.#startAfresh();
  }

  show(site) {
    const isSame = site.saved?.name === nameOf(site);
    const isUnchanged = isSame && site.saved.fingerprint === fingerprint(site);
    let state = isSame ? "Changed since saved" : "Not saved";
    if (isUnchanged) state = "Saved";
    setText(byId("plan-save-state"), state);
  }

  /** Under another name, it leaves the saved plan as it is and makes a second. */
  async #save() {
    if (this.#isSaving) return;
    // Opened again, the plan would pass the guess off as the user's word.
    if (hangsOnGuess(draft.site)) return notify([PLACE_FIRST], "fault");
    this.#isSaving = true;
    const site = draft.site;
    const body = { name: nameOf(site), plan: planOf(site), basemap: baseMaps.chosen.id };
    const add = () => api.post("plans", body);
    const addIfGone = (error) => (error.status === 404 ? add() : Promise.reject(error));
    const saving = site.saved?.name === body.name ? api.put(`plans/${site.saved.id}`, body).catch(addIfGone) : add();
    const saved = asSaved(site, await saving.finally(() => (this.#isSaving = false)));
    draft.amend((each) => (each.key === site.key ? { ...each, saved } : each));
    if (!byId("plan-library").hidden) await this.#load();
  }

  async #toggle(isOpen) {
    if (isOpen) await this.#load();
    byId("plan-library").hidden = !isOpen;
    byId("plan-open").ariaExpanded = isOpen;
  }

  async #load(before = null) {
    const { items, next } = await api.get(before ? `plans?before=${before}` : "plans");
    this.#list[before ? "append" : "replaceChildren"](...items.map((saved) => this.#row(saved)));
    byId("plan-none-saved").hidden = this.#list.childElementCount > 0;
    Object.assign(byId("plan-more"), { hidden: !next, onclick: told(() => this.#load(next)) });
  }

  #row(saved) {
    const action = (verb, act) => button(act, { className: "link", ariaLabel: `${verb} ${saved.name}` }, verb);
    const when = element("span", { className: "quiet" }, format.moment(saved.saved_at));
    const open = button(() => this.#open(saved), {}, element("span", {}, saved.name), when);
    const actions = element(
      "div",
      { className: "plan-row-actions" },
      action("Rename", () => this.#rename(saved, open)),
      action("Download", () => api.download(`plans/${saved.id}/file`)),
      action("Delete", ({ target }) => this.#delete(saved, target)),
    );
    return element("li", {}, open, actions);
  }

  async #open(saved) {
    // A program may have saved it, in any form of GeoJSON. The station turns that into plain polygons.
    const read =
      saved.plan.region &&
      (await api.post(`regions?kind=${saved.plan.kind}`, new Blob([JSON.stringify(saved.plan.region)])));
    const site = siteOf({ ...saved.plan, region: read?.region, name: saved.name });
    this.#replace({ ...site, saved: asSaved(site, saved) });
    await Promise.all([this.#toggle(false), baseMaps.refresh()]);
    byId("plan-open").focus();
    if (baseMaps.all.some(({ id }) => id === saved.basemap)) baseMaps.choose(saved.basemap);
    else if (saved.basemap) notify(["This plan's base map is no longer on the station."]);
  }

  /** Of the same kind, with the same drone, and on the same part of the base map. */
  #startAfresh() {
    const blank = blankSite(draft.site);
    this.#replace(baseMaps.chosen === GRID ? blank : withTakeoff(blank, draft.site.takeoff, false));
  }

  #replace(site) {
    notify([]);
    draft.edit(site);
    this.#onOpened();
  }

  #rename({ id, name, plan, basemap }, opener) {
    if (opener.hidden) return;
    const field = element("input", { value: name, maxLength: byId("plan-name").maxLength, ariaLabel: "New name" });
    const finish = told(async (newName) => {
      const hadFocus = field === document.activeElement;
      field.onblur = null;
      if (!newName || newName === name) {
        opener.hidden = false;
        if (hadFocus) opener.focus();
        return field.remove();
      }
      await api.put(`plans/${id}`, { name: newName, plan: { ...plan, name: newName }, basemap });
      amendSaved(id, ({ saved }) => ({ name: newName, saved: { ...saved, name: newName } }));
      await this.#load();
      if (hadFocus) byId("plan-open").focus();
    });
    field.onblur = () => finish(field.value.trim());
    field.onkeydown = (event) => {
      if (!["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      finish(event.key === "Enter" && field.value.trim());
    };
    opener.hidden = true;
    opener.after(field);
    field.select();
    field.focus();
  }

  async #delete({ id, name }, pressed) {
    if (!(await askFirst(pressed, `Delete ${name} for good?`, "Delete"))) return;
    await api.delete(`plans/${id}`);
    amendSaved(id, () => ({ saved: null }));
    await this.#load();
    byId("plan-open").focus();
  }
}
