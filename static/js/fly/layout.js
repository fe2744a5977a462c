// Which view is large, and the views' switches. Both outlast a reload.
import { byId, element } from "../dom.js";

const PLACES = ["large", "first", "second", "third"];
const ORDER_KEY = "meshpilot.fly.views";

/**
 * Each inset gets a button that swaps it with the large view. Returns a function that takes the ids of the views to
 * show, the large one first. Each such set keeps its own order.
 */
export function arrangeViews(root, sections) {
  let [key, order] = [null, []];
  const place = () => sections.forEach((section) => (section.dataset.place = PLACES[order.indexOf(section)] ?? "none"));
  for (const section of sections) {
    const onclick = () => {
      const [large, index] = [order[0], order.indexOf(section)];
      [order[0], order[index]] = [section, large];
      sessionStorage.setItem(key, order.map(({ id }) => id).join(" "));
      place();
      large.querySelector(".enlarge").focus();
    };
    const ariaLabel = `Enlarge ${section.ariaLabel.toLowerCase()}`;
    const button = element("button", { type: "button", className: "enlarge", ariaLabel, onclick }, "Enlarge");
    section.querySelector(".view-tools").append(button);
  }
  return (ids) => {
    if (key === `${ORDER_KEY} ${ids}`) return;
    key = `${ORDER_KEY} ${ids}`;
    order = (sessionStorage.getItem(key)?.split(" ") ?? ids).map(byId);
    root.dataset.insets = ids.length - 1;
    place();
  };
}

/** Makes the button a switch that starts on. Returns a function that tells whether it is on. */
export function asSwitch(button, onChange) {
  const key = `meshpilot.${button.id}`;
  const isOn = () => button.ariaPressed === "true";
  button.ariaPressed = sessionStorage.getItem(key) ?? "true";
  button.onclick = () => {
    sessionStorage.setItem(key, (button.ariaPressed = String(!isOn())));
    onChange();
  };
  return isOn;
}
