// Gestures for what cannot be undone. Neither is a dialog, so Hold and Land stay in reach.
import { element } from "./dom.js";

/** Acts once the button has been held, by pointer, Space or Enter. Letting go, or disabling it, calls it off. */
export function holdToConfirm(button, act, holdMs = 1200) {
  let timer = null;
  const release = () => {
    clearTimeout(timer);
    timer = null;
    button.classList.remove("held");
  };
  const press = () => {
    if (timer !== null || button.disabled) return;
    button.classList.add("held");
    timer = setTimeout(() => {
      release();
      if (!button.disabled) act();
    }, holdMs);
  };
  button.classList.add("hold-to-confirm");
  button.style.setProperty("--hold", `${holdMs}ms`);
  button.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    button.releasePointerCapture(event.pointerId); // So that a finger that slides off counts as letting go.
    press();
  });
  button.addEventListener("keydown", ({ key, repeat }) => !repeat && [" ", "Enter"].includes(key) && press());
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  for (const name of ["pointerup", "pointerleave", "pointercancel", "keyup", "blur"]) button.addEventListener(name, release);
  new MutationObserver(() => button.disabled && release()).observe(button, { attributeFilter: ["disabled"] });
}

/** Puts a question in the button's place, and resolves to whether the user agreed. */
export function askFirst(button, question, verb) {
  return new Promise((resolve) => {
    const answer = (agreed) => () => {
      row.remove();
      button.hidden = false;
      button.focus();
      resolve(agreed);
    };
    const keep = element("button", { type: "button", onclick: answer(false) }, "Cancel");
    const agree = element("button", { type: "button", className: "danger", onclick: answer(true) }, verb);
    const row = element("div", { className: "question", role: "group", ariaLabel: question }, element("p", {}, question), keep, agree);
    button.hidden = true;
    button.after(row);
    keep.focus();
  });
}
