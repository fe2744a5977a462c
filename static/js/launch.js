// The way into the air, for a new scan and for a resumed one: the checklist, a press, and its confirmation.
import { element, setText } from "./dom.js";

export class Launch {
  #card;
  #state = {};

  /** `takeOff` starts the flight, or throws the station's refusal. */
  constructor(card, checklist, takeOff) {
    this.#card = card;
    const boxes = checklist.map((item) => element("label", {}, element("input", { type: "checkbox" }), item));
    this.#part(".checklist").append(...boxes);
    this.#part(".checklist").onchange = this.#part(".cancel").onclick = () => this.#go("editing");
    this.#part(".start").onclick = () => {
      this.#go("confirming");
      this.#part(".cancel").focus(); // It also takes Start's place, so neither a double click nor a held key takes off.
    };
    this.#part(".take-off").onclick = () => {
      this.#go("starting");
      takeOff().then(
        () => this.untick(),
        (error) => this.#go("editing", error.message),
      );
    };
  }

  /** Any change withdraws a press that awaits its confirmation. `reason` says why nothing can start, or is null. */
  show({ reason, isFault = false, simulated }) {
    this.#state = { reason, isFault, simulated };
    this.#go("editing");
  }

  untick() {
    this.#boxes.forEach((box) => (box.checked = false));
    this.#go("editing");
  }

  #part(selector) {
    return this.#card.querySelector(selector);
  }

  get #boxes() {
    return [...this.#card.querySelectorAll(".checklist input")];
  }

  /** The steps are "editing", "confirming" and "starting". */
  #go(step, refusal = null) {
    const unticked = this.#boxes.filter((box) => !box.checked).length;
    const reason = this.#state.reason ?? (unticked ? `Go through the checklist: ${unticked} to go.` : null);
    const confirming = step !== "editing" && !reason;
    const warning = this.#state.simulated
      ? "The simulated drone will take off."
      : "The real drone will take off at once. Stand clear.";
    setText(this.#part("footer p"), reason ?? refusal ?? (confirming ? warning : "Ready to fly."));
    this.#part("footer p").className = refusal || this.#state.isFault ? "warning" : "";
    Object.assign(this.#part(".start"), { disabled: Boolean(reason), hidden: confirming });
    this.#part(".confirm").hidden = !confirming;
    this.#part(".take-off").disabled = this.#part(".cancel").disabled = step === "starting";
  }
}
