// The latest flight, as the station tells it over Socket.IO.
import { io } from "../vendor/socket.io-client/socket.io.esm.min.js";
import { token } from "./api.js";

export class LiveFlight {
  path = [];
  #latest = new Map();

  /** `start` goes up when the mission is resumed. */
  constructor(missionId, start) {
    this.missionId = missionId;
    this.start = start;
  }

  is(missionId, start) {
    return missionId === this.missionId && start === this.start;
  }

  add(item) {
    if (item.type === "path") this.path.push(item.position_m);
    this.#latest.set(item.type, { ...item, sinceMs: performance.now() - 1000 * item.age_s });
  }

  latest(type) {
    return this.#latest.get(type);
  }

  /** Seconds since the station got the latest item of this type. */
  age(type) {
    return (performance.now() - this.#latest.get(type).sinceMs) / 1000;
  }

  get running() {
    return (this.latest("mission")?.status ?? "running") === "running";
  }

  get flying() {
    return this.running && !this.latest("ended");
  }
}

/**
 * `onLink` gets "up", "down" or "refused". `onFlight` gets an empty flight, for a new or resumed mission and after
 * each reconnection, since the station then sends the whole scene again. `onItems` gets what was just added to it.
 */
export function watchStation({ onLink, onFlight, onItems }) {
  const socket = io({ auth: { token }, transports: ["websocket"], reconnectionDelayMax: 2000 });
  let flight = null;

  socket.on("connect", () => {
    flight = null;
    onLink("up");
  });
  socket.on("connect_error", () => onLink(socket.active ? "down" : "refused"));
  socket.on("disconnect", () => {
    onLink("down");
    if (!socket.active) socket.connect(); // The station drops a tab that slept through its deliveries.
  });

  for (const lane of ["state", "preview", "mesh", "coverage"]) {
    socket.on(lane, ({ mission_id, start, items, buffer }, acknowledge) => {
      try {
        if (!flight?.is(mission_id, start)) onFlight((flight = new LiveFlight(mission_id, start)));
        items.forEach((item) => flight.add(item));
        onItems(items, (span) => buffer?.slice(...span) ?? new ArrayBuffer(0));
      } finally {
        acknowledge();
      }
    });
  }
}
