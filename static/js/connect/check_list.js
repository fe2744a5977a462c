// Rows that tick themselves as they are measured, and give the cause and the mend where one fails.
import { element, setText } from "../dom.js";
import { DASH } from "../format.js";

/** The gravest comes first. */
const WORDS = { fault: "Failed", warning: "Warning", measuring: "Measuring", unknown: "Not measured", good: "Passed" };

export const gravest = (checks) =>
  Object.keys(WORDS).flatMap((verdict) => checks.filter((check) => check.verdict === verdict))[0];

class Row {
  #mark = element("span", { className: "mark", role: "img" });
  #title = element("span", { className: "title" });
  #value = element("span", { className: "value" });
  #advice = element("div", { className: "advice" });
  #advised = null;
  node = element("li", {}, this.#mark, this.#title, this.#value, this.#advice);

  show({ title, verdict, value, hint, cause, mend, command }) {
    this.node.dataset.verdict = verdict;
    this.#mark.ariaLabel = WORDS[verdict];
    setText(this.#title, title);
    setText(this.#value, value === undefined ? "" : (value ?? DASH));
    const advised = JSON.stringify([verdict, hint, cause, mend, command]);
    if (advised === this.#advised) return; // A command that is being copied must stay selected.
    this.#advised = advised;
    const lines = [
      cause && element("p", { className: verdict }, `${cause}.`),
      mend && element("p", {}, mend + (command ? ":" : ".")),
      command && element("code", {}, command),
      hint && !cause && verdict !== "good" && element("p", { className: "quiet" }, hint),
    ];
    this.#advice.replaceChildren(...lines.filter(Boolean));
  }
}

export class CheckList {
  #list;
  #rows = [];

  constructor(list) {
    this.#list = list;
  }

  /** Each is a check of GET /drone with a `title`, and perhaps a `hint` that shows until it passes. */
  show(checks) {
    checks.forEach((check, index) => {
      if (!this.#rows[index]) this.#list.append((this.#rows[index] = new Row()).node);
      this.#rows[index].show(check);
    });
    for (const row of this.#rows.splice(checks.length)) row.node.remove();
  }
}
