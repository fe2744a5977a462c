import { app } from "./app.js";
import { watchStation } from "./live.js";
import { TopBar } from "./top_bar.js";

const TICK_MS = 250;
const WATCHED_KEY = "meshpilot.watched";

/** The page turns to a flight when it starts, and to its result if it was being watched when it ended. */
function followMission({ flight } = app) {
  const [watched, name] = [sessionStorage.getItem(WATCHED_KEY), `${flight.missionId}/${flight.start}`];
  if (flight.running) {
    sessionStorage.setItem(WATCHED_KEY, name);
    if (watched !== name) app.go("fly");
  } else if (watched === name) {
    sessionStorage.removeItem(WATCHED_KEY);
    if (location.hash === "#fly") app.go("review", flight.missionId);
  }
}

app.on("link", () => app.link === "up" && app.refresh());
app.on("items", (items) => {
  if (!items.some(({ type }) => type === "mission")) return;
  app.refresh();
  followMission();
});
addEventListener("hashchange", () => app.route());
setInterval(() => app.emit("tick"), TICK_MS);

new TopBar();
watchStation();
