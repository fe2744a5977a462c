// The latest flight, as the station tells it over Socket.IO.
import { io } from "../vendor/socket.io-client/socket.io.esm.min.js";
import { client, token } from "./api.js";
import { app } from "./app.js";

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

/** A reconnection starts an empty flight, since the station then sends the whole scene again. */
export function watchStation() {
  const socket = io({ auth: { token, client }, transports: ["websocket"], reconnectionDelayMax: 2000 });

  socket.on("connect", () => {
    setFlight(null);
    setLink("up");
  });
  socket.on("connect_error", () => setLink(socket.active ? "down" : "refused"));
  socket.on("disconnect", () => {
    setLink("down");
    if (!socket.active) socket.connect(); // The station drops a tab that slept through its deliveries.
  });

  for (const lane of ["state", "preview", "mesh", "coverage"]) {
    socket.on(lane, ({ mission_id, start, items, buffer }, acknowledge) => {
      try {
        expectFlight(mission_id, start);
        for (const item of items) {
          item.bytesOf = (span) => buffer?.slice(...span) ?? new ArrayBuffer(0);
          app.flight.add(item);
        }
        app.emit("items", items);
      } finally {
        acknowledge();
      }
    });
  }
}

/** Whoever starts a mission calls this too, so that Land works even before the socket tells of it. */
export function expectFlight(missionId, start) {
  if (!app.flight?.is(missionId, start)) setFlight(new LiveFlight(missionId, start));
}

function setFlight(flight) {
  Object.assign(app, { flight, mission: null });
  app.emit("flight");
}

function setLink(link) {
  app.link = link;
  app.emit("link");
}
