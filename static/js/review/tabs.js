// The tabs of the details panel. The choice outlasts a reload.
import { byId } from "../dom.js";
import { ARROWS } from "../views/orbit.js";

const TAB_KEY = "meshpilot.review.tab";

export class Tabs {
  #tabs = [...byId("review-tabs").children];
  #onChange;
  #chosen = sessionStorage.getItem(TAB_KEY);
  open = null;

  constructor(onChange) {
    this.#onChange = onChange;
    for (const tab of this.#tabs) {
      tab.onclick = () => this.#choose(tab);
      tab.onkeydown = ({ key }) => {
        const offered = this.#tabs.filter(({ hidden }) => !hidden);
        if (ARROWS[key]?.[0]) this.#choose(offered.at((offered.indexOf(tab) + ARROWS[key][0]) % offered.length));
      };
    }
  }

  /** The first of `names` stands in while the chosen one is not among them. */
  offer(names) {
    for (const tab of this.#tabs) tab.hidden = !names.includes(tab.value);
    byId("review-tabs").hidden = !names.length;
    this.#show(names.includes(this.#chosen) ? this.#chosen : (names[0] ?? null));
  }

  #choose(tab) {
    sessionStorage.setItem(TAB_KEY, (this.#chosen = tab.value));
    this.#show(tab.value);
    tab.focus();
  }

  #show(name) {
    for (const tab of this.#tabs) {
      Object.assign(tab, { ariaSelected: tab.value === name, tabIndex: tab.value === name ? 0 : -1 });
      byId(`review-${tab.value}`).hidden = tab.value !== name;
    }
    if (name !== this.open) this.#onChange((this.open = name));
  }
}
