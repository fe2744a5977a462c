// What was sent to the drone, and what it answered.
import { element } from "../dom.js";
import * as format from "../format.js";

const AT_END_PX = 30;

export class CommandLog {
  #list;
  #shown = [];
  #newest = null;

  constructor(list) {
    this.#list = list;
    new ResizeObserver(() => (list.scrollTop = list.scrollHeight)).observe(list);
  }

  /** It follows the newest line, unless the operator has scrolled back. */
  show(flight) {
    if (flight.latest("command") === this.#newest) return;
    this.#newest = flight.latest("command");
    const [list, commands] = [this.#list, flight.commands.filter(Boolean)];
    const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < AT_END_PX;
    let kept = 0;
    while (kept < commands.length && commands[kept] === this.#shown[kept]) kept++;
    while (list.children.length > kept) list.lastChild.remove();
    for (const { stamp_s, direction, text } of commands.slice(kept)) {
      const time = element("time", {}, format.clock(Math.max(0, stamp_s - commands[0].stamp_s)));
      list.append(element("li", { className: direction }, time, element("span", {}, text)));
    }
    this.#shown = commands;
    if (isAtEnd) list.scrollTop = list.scrollHeight;
  }
}
