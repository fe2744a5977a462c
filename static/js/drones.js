// A drone's URL in its parts, and what follows from them.
import { app } from "./app.js";

export const TELLO = "tello://";
export const MAVLINK = "mavlink:";
// None is amber or red, which mean trouble. A drone always shows its number too.
const COLOURS = ["#5ad1e6", "#f58cff", "#b6f07a", "#b3a5ff", "#ffffff", "#5c9dff", "#3ddbb0", "#e0c9a6"];

/** `{scene, model}` of a simulated one, or `{scheme, address, video}` of a real one. */
export function readDrone(url) {
  const text = url?.trim() ?? "";
  const [isSimulated, scene, model = ""] = /^sim:(.*?)(?:\?model=(\w+))?$/i.exec(text) ?? [];
  if (isSimulated) return { scene, model: model.toLowerCase() };
  const [isMavlink, address, video = ""] = /^mavlink:(.*?)(?:[?&]video=(.*))?$/i.exec(text) ?? [];
  return isMavlink ? { scheme: MAVLINK, address, video } : { scheme: TELLO, address: text.replace(/^tello:\/\//i, "") };
}

export function droneUrl({ scene, model, scheme, address = "", video = "" }) {
  if (!scheme) return `sim:${scene}${model ? `?model=${model}` : ""}`;
  const typed = address.trim().replace(/^(tello:\/\/|mavlink:)/i, "");
  const hasVideo = scheme === MAVLINK && video.trim();
  return scheme + typed + (hasVideo ? `${typed.includes("?") ? "&" : "?"}video=${video.trim()}` : "");
}

/** For showing: the options may hold passwords. */
export const withoutOptions = (url) => url.split("?")[0];

export const lacksAddress = (url) => readDrone(url).address === "";

/** The built-in scene that it flies in, if any. */
export const sceneFlownBy = (url) => app.station.scenes.find(({ name }) => name === readDrone(url).scene);

export function hasGps(url) {
  const { scheme, model } = readDrone(url);
  return scheme ? scheme === MAVLINK : model ? model !== "tello" : Boolean(sceneFlownBy(url)?.gps);
}

/** The stand-off, ceiling and so on that a plan gets if it gives none. */
export const defaultsFor = ({ drone }) => (hasGps(drone) ? app.station.with_gps : app.station);

/** Drones count from 1. */
export const colourOf = (number) => COLOURS[(number - 1) % COLOURS.length];

export function droneBadge(number) {
  const badge = Object.assign(document.createElement("span"), { className: "drone-number", textContent: number });
  badge.style.setProperty("--colour", colourOf(number));
  return badge;
}
