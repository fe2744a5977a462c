// Where the drawings are cut, and how they are turned. The choice is kept for each mission.
import { element } from "../dom.js";

const CUTS = {
  front: ["Front", "from the front"],
  side: ["Side", "from the left"],
  level: ["Level", "above the ground"],
};
const MOST_SECTIONS = 12;
const usual = () => ({ sections: Object.keys(CUTS).map((cut) => ({ cut, at: null })), turn_deg: null });
const numberInput = (max, placeholder) =>
  element("input", { type: "number", step: "any", min: -max, max, placeholder });
const numberIn = (input) => (input.value === "" ? null : input.valueAsNumber);

export class SectionChooser {
  #key;
  #drafting;
  #unit = "m";
  #list = element("ol", { className: "cuts" });
  #add = element("button", { type: "button", className: "link" }, "Add a section");

  static same(one, other) {
    const flat = ({ sections, turn_deg: turn }) => JSON.stringify([turn, sections.map(({ cut, at }) => [cut, at])]);
    return flat(one) === flat(other);
  }

  constructor(missionKey) {
    this.#key = `meshpilot.drafting.${missionKey}`;
    this.#drafting = JSON.parse(localStorage.getItem(this.#key)) ?? usual();
    const turn = numberInput(360, "Square to the walls");
    turn.value = this.#drafting.turn_deg ?? "";
    turn.oninput = () => this.#keep(() => (this.#drafting.turn_deg = numberIn(turn)));
    this.#add.onclick = () => {
      this.#keep(() => this.#drafting.sections.push({ cut: "level", at: null }));
      this.#draw();
      this.#list.lastChild.querySelector("select").focus();
    };
    this.node = element(
      "details",
      { className: "drafting" },
      element("summary", {}, "Where the drawings are cut"),
      element("p", { className: "quiet" }, "Distances count from the bottom left corner of the plan's dimensions."),
      this.#list,
      this.#add,
      element("label", { className: "field" }, "Turn, in degrees from the model's x axis", turn),
    );
    this.#draw();
  }

  /** As POST /missions/ID/exports takes it. */
  get drafting() {
    const wrong = [...this.node.querySelectorAll("input")].find((input) => !input.validity.valid);
    if (!wrong) return structuredClone(this.#drafting);
    this.node.open = true;
    wrong.focus();
    throw new Error(wrong.validationMessage);
  }

  set unit(unit) {
    if (unit === this.#unit) return;
    this.#unit = unit;
    this.#draw();
  }

  #keep(change) {
    change();
    localStorage.setItem(this.#key, JSON.stringify(this.#drafting));
  }

  #draw() {
    this.#list.replaceChildren(...this.#drafting.sections.map((section, row) => this.#row(section, row)));
    this.#add.hidden = this.#drafting.sections.length >= MOST_SECTIONS;
  }

  #row(section, row) {
    const letter = String.fromCharCode(65 + row);
    const cut = element("select", {}, ...Object.entries(CUTS).map(([value, [name]]) => new Option(name, value)));
    const at = numberInput(1e5, "Middle");
    const origin = element("span");
    const sayOrigin = () => (origin.textContent = `${this.#unit ?? "Units"} ${CUTS[section.cut][1]}`);
    const remove = element("button", { type: "button", ariaLabel: `Remove section ${letter}` }, "×");
    [cut.value, at.value] = [section.cut, section.at ?? ""];
    cut.onchange = () => {
      this.#keep(() => (section.cut = cut.value));
      sayOrigin();
    };
    at.oninput = () => this.#keep(() => (section.at = numberIn(at)));
    remove.onclick = () => {
      this.#keep(() => this.#drafting.sections.splice(row, 1));
      this.#draw();
      this.#add.focus();
    };
    sayOrigin();
    const field = (...parts) => element("label", { className: "field" }, ...parts);
    return element("li", {}, field(`Section ${letter}`, cut), field(origin, at), remove);
  }
}
