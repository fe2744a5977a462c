// Every number has a unit, and an unknown one is a dash.
export const DASH = "–";

const known = (write) => (value) => (value === null || value === undefined ? DASH : write(value));

export const metres = known((value) => `${value.toFixed(1)} m`);
export const extent = known((sides) => `${sides.map((side) => side.toFixed(1)).join(" × ")} m`);
export const area = known((value) => `${value.toFixed(value < 10 ? 1 : 0)} m²`);
export const land = known((m2) =>
  m2 < 1e4 ? area(m2) : m2 < 1e6 ? `${(m2 / 1e4).toFixed(1)} ha` : `${(m2 / 1e6).toFixed(2)} km²`,
);
export const place = ({ latitude_deg, longitude_deg }) => `${latitude_deg.toFixed(6)}, ${longitude_deg.toFixed(6)}`;
export const percent = known((share) => `${Math.round(share * 100)} %`);
export const seconds = known((value) => `${value.toFixed(value < 10 ? 1 : 0)} s`);
export const clock = known((value) => `${Math.floor(value / 60)}:${String(Math.floor(value % 60)).padStart(2, "0")}`);
export const duration = known((value) => `${Math.floor(value / 60)} min ${Math.floor(value % 60)} s`);
export const count = (value) => value.toLocaleString("en");
export const bytes = (value) =>
  value < 1e6
    ? `${Math.ceil(value / 1e3)} kB`
    : value < 1e9
      ? `${(value / 1e6).toFixed(1)} MB`
      : `${(value / 1e9).toFixed(1)} GB`;
export const moment = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
export const found = (sure, all) => `${count(sure)} found${all > sure ? `, ${count(all - sure)} doubtful` : ""}`;
export const SENSINGS = { camera: "One camera", rig: "Four cameras, two LiDARs" };

/** A place in the mission frame, as seen from take-off. */
export function whereabouts([x, y]) {
  const part = (at, more, less) => {
    const lengthM = Number(Math.abs(at).toFixed(1));
    return lengthM && `${lengthM} m ${at > 0 ? more : less}`;
  };
  return [part(x, "ahead", "behind"), part(y, "left", "right")].filter(Boolean).join(", ") || "at take-off";
}

export function keyPoints(points) {
  const kinds = [...new Set(points.map(({ kind }) => kind))].sort();
  return kinds.map((name) => plural(points.filter(({ kind }) => kind === name).length, name)).join(", ") || "none";
}

export const isSimulated = (drone = "") => drone.trim().toLowerCase().startsWith("sim:");
export function swapAdvice({ kind, request: { drone } }) {
  if (kind === "survey") {
    const swap = isSimulated(drone)
      ? "On resuming, the simulator swaps the batteries."
      : "To go on, swap the batteries.";
    return `Some cells still want a close look. ${swap}`;
  }
  const anew = kind === "goto" ? " It starts again from there, with a new map." : "";
  return isSimulated(drone)
    ? `On resuming, the simulator swaps the battery and puts the drone back on its take-off point.${anew}`
    : `To go on, swap the battery and put the drone back on its take-off point, facing as it did at first.${anew}`;
}
