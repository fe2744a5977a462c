// Which view is large, and the views' switches. Both outlast a reload.
import { element } from "../dom.js";

const PLACES = ["large", "first", "second"];
const ORDER_KEY = "meshpilot.fly.views";

/** Each inset gets a button that swaps it with the large view. */
export function arrangeViews(sections) {
  const stored = sessionStorage.getItem(ORDER_KEY)?.split(" ") ?? [];
  const order = sections.toSorted((one, other) => stored.indexOf(one.id) - stored.indexOf(other.id));
  const place = () => order.forEach((section, index) => (section.dataset.place = PLACES[index]));
  for (const section of sections) {
    const onclick = () => {
      const [large, index] = [order[0], order.indexOf(section)];
      [order[0], order[index]] = [section, large];
      sessionStorage.setItem(ORDER_KEY, order.map(({ id }) => id).join(" "));
      place();
      large.querySelector(".enlarge").focus();
    };
    const ariaLabel = `Enlarge ${section.ariaLabel.toLowerCase()}`;
    const button = element("button", { type: "button", className: "enlarge", ariaLabel, onclick }, "Enlarge");
    section.querySelector(".view-tools").append(button);
  }
  place();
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
