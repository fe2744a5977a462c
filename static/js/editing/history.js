// What is being edited, with undo. A state is never changed, only replaced, and has the index of what is `selected`.
const UNDO_STEPS = 100;

export class History {
  #past = [];
  #future = [];
  #gesture = null;
  #onChange;

  constructor(state, onChange) {
    [this.state, this.#onChange] = [state, onChange];
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Edits in a row with the same `gesture`, such as a drag's or those of typing in one field, undo as one. */
  edit(state, gesture = null) {
    if (gesture === null || gesture !== this.#gesture) this.#past = [...this.#past.slice(1 - UNDO_STEPS), this.state];
    [this.#future, this.#gesture] = [[], gesture];
    this.#become(state);
  }

  select(selected) {
    this.#gesture = null;
    this.#become({ ...this.state, selected });
  }

  /** Changes the past and the future too, for what undo cannot take back, such as a save. */
  amend(change) {
    [this.#past, this.#future] = [this.#past.map(change), this.#future.map(change)];
    this.#become(change(this.state));
  }

  /** With nothing to undo, and no word to the listener. */
  reset(state) {
    [this.state, this.#past, this.#future, this.#gesture] = [state, [], [], null];
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  /** Takes Ctrl+Z, Ctrl+Shift+Z and Ctrl+Y, except in a field that has its own. */
  takeKey(event) {
    const key = event.key?.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.matches("input, textarea"))
      return;
    event.preventDefault();
    this[key === "y" || event.shiftKey ? "redo" : "undo"]();
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.state);
    this.#gesture = null;
    this.#become(from.pop());
  }

  #become(state) {
    this.state = state;
    this.#onChange(state);
  }
}
