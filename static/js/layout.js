// Which screen is open, and which of its views is the large one.
const FIRST_VIEW = { plan: "map", fly: "model", review: "model" };

export const currentScreen = () => document.body.dataset.mode;

export function showScreen(screen) {
  document.body.dataset.mode = screen;
  for (const tab of document.querySelectorAll("[data-screen]"))
    tab.setAttribute("aria-current", tab.dataset.screen === screen);
  enlarge(FIRST_VIEW[screen]);
}

export function wireLayout(onScreen) {
  for (const tab of document.querySelectorAll("[data-screen]")) tab.onclick = () => onScreen(tab.dataset.screen);
  for (const button of document.querySelectorAll("[data-enlarge]"))
    button.onclick = () => enlarge(button.dataset.enlarge);
}

function enlarge(name) {
  for (const view of document.querySelectorAll(".view")) view.classList.toggle("large", view.dataset.view === name);
}
