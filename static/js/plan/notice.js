// A few lines over the map, on how an import or a save went. They stay until dismissed or replaced.
import { byId, element } from "../dom.js";

export function notify(lines, className = "") {
  byId("plan-notice-text").replaceChildren(...lines.map((line) => element("p", { className }, line)));
  byId("plan-notice").classList.toggle("shown", lines.length > 0);
}

/** Wraps an action, so that its failure is shown. */
export const told =
  (act, subject = "") =>
  async (...given) => {
    notify([]);
    try {
      await act(...given);
    } catch (error) {
      if (error.status === undefined) throw error;
      notify([subject + error.message], "fault");
    }
  };
