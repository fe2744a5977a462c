export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leaves the same text alone, so that a screen reader does not say it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const ALERT_MS = 10_000;
let alertTimer;

export function showAlert(text) {
  Object.assign(byId("alert"), { textContent: text, hidden: false });
  clearTimeout(alertTimer);
  alertTimer = setTimeout(() => (byId("alert").hidden = true), ALERT_MS);
}
