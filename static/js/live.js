// The latest flight, as the station tells it over Socket.IO.
import { io } from "../vendor/socket.io-client/socket.io.esm.min.js";
import { api, client, token } from "./api.js";
import { app } from "./app.js";

const TRACED_REWARDS = 100;
const BINARY_FIELDS = {
  preview: ["jpeg", "points"],
  chunk: ["vertices_m", "colours", "triangles"],
  coverage: ["points_m", "normals", "areas_m2", "grades"],
  floor_plan: ["cells"],
  view: ["jpeg"],
  survey: ["cells_m", "states", "outlines_m", "corners", "confidences"],
};

let socket;

/** The whole present scene, since a screen that shows it may be built at any time. Binary fields are ArrayBuffers. */
export class LiveFlight {
  path = [];
  commands = [];
  rewards = [];
  chunks = new Map();
  views = new Map();
  /** Of a survey, by number. Each is a LiveFlight too, of what is that drone's own. */
  drones = new Map();
  #latest = new Map();
  #fleet;
  #clockOffsetS = -Infinity;

  /** `start` goes up when the mission is resumed. */
  constructor(missionId, start, kind, fleet = null) {
    Object.assign(this, { missionId, start, kind });
    this.#fleet = fleet;
  }

  drone(number) {
    if (!this.drones.has(number)) this.drones.set(number, new LiveFlight(this.missionId, this.start, this.kind, this));
    return this.drones.get(number);
  }

  is(missionId, start) {
    return missionId === this.missionId && start === this.start;
  }

  add(item) {
    item.sinceMs = performance.now() - 1000 * item.age_s;
    this.#latest.set(item.type, item);
    if (item.type === "path") this.path.push(item.position_m);
    if (item.type === "command") this.commands[item.index] = item;
    if (item.type === "view") this.views.set(item.name, item);
    if (item.type === "reward") this.rewards = [...this.rewards.slice(1 - TRACED_REWARDS), item];
    if (item.type === "chunk" && item.triangles.byteLength) this.chunks.set(item.key, item);
    else if (item.type === "chunk") this.chunks.delete(item.key);
    // The status that came quickest tells best how the two clocks differ.
    if (item.type === "status") this.#clockOffsetS = Math.max(this.#clockOffsetS, item.stamp_s - item.sinceMs / 1000);
  }

  latest(type) {
    return this.#latest.get(type);
  }

  /** Seconds since the station got the latest item of this type. */
  age(type) {
    return (performance.now() - this.#latest.get(type).sinceMs) / 1000;
  }

  /** The flight's own clock, or a little less. */
  get clockS() {
    return performance.now() / 1000 + this.#clockOffsetS;
  }

  get running() {
    return (this.latest("mission")?.status ?? "running") === "running";
  }

  get flying() {
    return (this.#fleet?.flying ?? this.running) && !this.latest("ended");
  }

  /** "mine", "free" or "taken". */
  get control() {
    const holder = this.latest("control")?.holder ?? null;
    return holder === client ? "mine" : holder === null ? "free" : "taken";
  }

  /** To one `drone` of a survey, or else to all. So is the next. */
  order(order, drone) {
    if (order === "land" || order === "hold") this.#hurry(order, { drone });
    return api.post(`missions/${this.missionId}/orders`, { order, drone });
  }

  cutMotors(drone) {
    this.#hurry("emergency", { drop_confirmed: true, drone });
    return api.post(`missions/${this.missionId}/emergency`, { drop_confirmed: true, drone });
  }

  /** Downloads can fill a browser's six HTTP connections. Its socket is always free. */
  #hurry(event, fields) {
    if (socket.connected) socket.emit(event, { mission_id: this.missionId, ...fields });
  }
}

/** A reconnection starts an empty flight, since the station then sends the whole scene again. */
export function watchStation() {
  socket = io({ auth: { token, client }, transports: ["websocket"], reconnectionDelayMax: 2000 });

  socket.on("connect", () => {
    setFlight(null);
    setLink("up");
  });
  socket.on("connect_error", () => setLink(socket.active ? "down" : "refused"));
  socket.on("disconnect", () => {
    setLink("down");
    if (!socket.active) socket.connect(); // The station drops a tab that slept through its deliveries.
  });

  for (const lane of ["state", "preview", "mesh", "coverage", "map", "views"]) {
    socket.on(lane, ({ mission_id, start, kind, items, buffer }, acknowledge) => {
      try {
        if (items.some(({ type }) => type === "deleted")) return setFlight(null);
        expectFlight(mission_id, start, kind);
        for (const item of items) {
          for (const name of BINARY_FIELDS[item.type] ?? [])
            item[name] = buffer?.slice(...item[name]) ?? new ArrayBuffer(0);
          (item.drone ? app.flight.drone(item.drone) : app.flight).add(item);
        }
        app.emit("items", items);
      } finally {
        acknowledge();
      }
    });
  }
}

/** Whoever starts a mission calls this too, so that Land works even before the socket tells of it. */
export function expectFlight(missionId, start, kind) {
  if (!app.flight?.is(missionId, start)) setFlight(new LiveFlight(missionId, start, kind));
}

function setFlight(flight) {
  Object.assign(app, { flight, mission: null });
  app.emit("flight");
}

function setLink(link) {
  app.link = link;
  app.emit("link");
}
