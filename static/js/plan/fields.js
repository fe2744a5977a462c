// The screen's controls. A field shows the draft without taking the text from under the user's fingers.
import { element } from "../dom.js";

let typedIn = null;

export const deleteButton = (name, onclick) =>
  element("button", { type: "button", className: "plan-x", ariaLabel: `Delete ${name}`, onclick }, "×");

/** Empty is null. So is what is no number yet, which the plan's verdict names. */
export const numberIn = (field) => (Number.isFinite(field.valueAsNumber) ? field.valueAsNumber : null);

export function onTyping(field, act) {
  field.oninput = () => {
    typedIn = field;
    act();
    typedIn = null;
  };
}

export function showIn(field, value, digits = 2) {
  if (field === typedIn) return;
  field.value = typeof value === "number" ? Number(value.toFixed(digits)) : (value ?? "");
  field.setCustomValidity("");
}

/** Says in one line what is wrong with the first faulty field, or gives null. */
export function faultIn(root) {
  const field = root.querySelector("input:invalid");
  if (!field) return null;
  const label = field.validity.customError ? "" : `${field.labels[0].textContent.trim()}: `;
  return label + field.validationMessage;
}
