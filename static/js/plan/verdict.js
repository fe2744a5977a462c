// Asks the station what to expect of the draft, and shows the answer: figures, or a fault and its place.
import { api } from "../api.js";
import { app } from "../app.js";
import { byId, element, setText } from "../dom.js";
import { droneBadge, hasGps, lacksAddress } from "../drones.js";
import { HANDLE_PX } from "../editing/handles.js";
import * as format from "../format.js";
import { RouteDownload } from "../route_download.js";
import { baseMaps } from "../views/base_maps.js";
import { draft } from "./draft.js";
import { faultIn } from "./fields.js";
import { othersOf } from "./fleet.js";
import { planOf } from "./plan_body.js";
import { placesOf } from "./shapes.js";
import { aimOf, frameOf, isTakeoffGuessed, sceneOf } from "./site.js";

const SETTLE_MS = 120;
const NOT_THE_PICTURE =
  "Simulated drones see the simulated scene round the take-off point, and not what this picture shows.";
const unnamed = (site) => [site.drone, ...othersOf(site)].findIndex(lacksAddress);

const BY_KIND = {
  scan: {
    unaimed: "Draw the target, type its distance and size, or box it in a Tello's video.",
    suggested: "No drone needed: the simulated target is circled, and ready to fly.",
    figures: ({ size_m, estimate: { batteries, detail_mm, rings_m, route_length_m } }) => ({
      batteries: String(batteries),
      detail: `${detail_mm.toFixed(1)} mm`,
      size: format.extent(size_m),
      route: `${route_length_m.toFixed(0)} m, ${format.plural(rings_m.length, "ring")}`,
      rings: `${rings_m.map((height) => height.toFixed(1)).join(", ")} m above take-off`,
    }),
  },
  goto: {
    unaimed: "Press the goal on the map, or type it.",
    suggested: "No drone needed: the goal is set, and ready to fly. Press the map to move it.",
    figures: ({ goal_m, estimate }) => ({
      distance: format.metres(estimate.distance_m),
      charge: `at least ${format.percent(estimate.battery_pct / 100)}`,
      goal: format.whereabouts(goal_m),
      height: `${format.metres(goal_m[2])} above take-off`,
    }),
  },
  survey: {
    unaimed: "Open an aerial picture, or draw the area.",
    suggested: "No drone needed: the simulated village is ready to fly.",
    figures: ({ estimate: { area_m2, share } }) => ({
      area: format.land(area_m2),
      share: share === null ? "what it finds" : format.percent(share),
    }),
  },
};

function routeRow({ drone, seconds, height_m, cells }) {
  const facts = `${format.plural(cells, "cell")}, at ${height_m.toFixed(0)} m`;
  const parts = [element("b", {}, format.duration(seconds)), element("span", { className: "quiet" }, facts)];
  return element("li", {}, droneBadge(drone), ...parts);
}

function ownWarnings(site) {
  if (isTakeoffGuessed(site)) return ["The take-off point is only a guess. Move it to where the drone stands."];
  if (!format.isSimulated(site.drone)) return [];
  const picture = site.kind === "survey" && baseMaps.pictureOf(site.buildings_from);
  const isAsPictured =
    picture?.drone && Object.entries(sceneOf(site)?.origin ?? {}).every(([key, at]) => site.takeoff[key] === at);
  return picture && !isAsPictured ? [NOT_THE_PICTURE] : [];
}

function nextStep(site) {
  if (unnamed(site) >= 0)
    return `Give the address of ${othersOf(site).length ? `drone ${unnamed(site) + 1}` : "the drone"}.`;
  if (!aimOf(site)) return BY_KIND[site.kind].unaimed;
  return aimOf(site).isDefault ? BY_KIND[site.kind].suggested : "";
}

export class Verdict {
  /** The station's layout of the draft as it last answered, or null. */
  layout = null;
  #map;
  #onAnswer;
  #fault = null;
  #wanted = null; // The request that the draft stands for, and the one last answered, as JSON.
  #answered = null;
  #isAsking = false;
  #download = new RouteDownload(byId("plan-export").lastElementChild);
  #mark = L.marker([0, 0], {
    icon: L.divIcon({ className: "fault-mark", iconSize: [2 * HANDLE_PX, 2 * HANDLE_PX] }),
    interactive: false,
    keyboard: false,
    zIndexOffset: -1000,
  });

  constructor(map, onAnswer) {
    [this.#map, this.#onAnswer] = [map, onAnswer];
    byId("plan-show-fault").onclick = () => map.setView(this.#mark.getLatLng(), Math.max(map.getZoom(), 20));
    byId("plan-warnings").onclick = () => byId("plan-notes").scrollIntoView({ block: "center" });
    byId("plan-next").onclick = () => app.go("connect");
    app.on("link", () => app.link === "up" && this.#fault?.isLost && this.#ask({ again: true }));
  }

  get isCurrent() {
    return this.#wanted === this.#answered;
  }

  check(site) {
    const { name, ...request } = planOf(site);
    const isWorthAsking = unnamed(site) < 0 && (aimOf(site) || site.shapes.some(({ role }) => !role));
    this.#wanted = JSON.stringify(isWorthAsking ? request : null);
    this.#ask();
    this.show();
  }

  /** For when the answer may have changed, though the draft has not. */
  askAgain() {
    this.#ask({ again: true });
  }

  /** One request at a time, and an answer counts only if the draft is still what was asked about. */
  async #ask({ again = false } = {}) {
    if (again) this.#answered = null;
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (!this.isCurrent) {
      await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      const [asked, request] = [this.#wanted, JSON.parse(this.#wanted)];
      const refusal = ({ message, status }) => ({ fault: { message, isLost: !status } });
      const answer = request && (await api.post("plans/check", request).catch(refusal));
      if (asked !== this.#wanted) continue;
      [this.#answered, this.layout, this.#fault] = [asked, answer?.plan ?? null, answer?.fault ?? null];
      this.show();
      this.#onAnswer();
    }
    this.#isAsking = false;
  }

  show() {
    const site = draft.site;
    const typed = faultIn(byId("plan-screen"));
    const [fault, place] = [typed ?? this.#fault?.message, !typed && this.#fault?.place];
    byId("plan-screen").classList.toggle("stale", !this.isCurrent);
    byId("plan-outlook").ariaBusy = !this.isCurrent;
    byId("plan-reason").className = fault ? "fault" : "quiet";
    setText(byId("plan-reason"), fault ?? nextStep(site));
    byId("plan-show-fault").hidden = !place;
    if (place) this.#mark.setLatLng(placesOf(frameOf(site), [place])[0]).addTo(this.#map);
    else this.#mark.remove();
    const mayBox = site.kind === "scan" && !hasGps(site.drone) && !aimOf(site) && !fault;
    byId("plan-next").disabled = Boolean(fault) || unnamed(site) >= 0 || !(aimOf(site) || mayBox);
    setText(byId("plan-next"), mayBox ? "Box it in the video" : "Next: connect");
    this.#showFigures(site);
  }

  #showFigures(site) {
    const { kind, estimate, ceiling_m, routes = [] } = this.layout ?? {};
    const { minutes, notes = [], warnings = [] } = estimate ?? {};
    const figures = estimate && {
      minutes: `${minutes.toFixed(1)} min`,
      ...BY_KIND[kind].figures(this.layout),
      ceiling: `${format.metres(ceiling_m)} above take-off`,
    };
    for (const cell of byId("plan-outlook").querySelectorAll("[data-figure]")) {
      setText(cell, figures?.[cell.dataset.figure] ?? format.DASH);
    }
    byId("plan-routes").replaceChildren(...routes.map(routeRow));
    const drones = routes.map(({ drone }) => drone);
    this.#download.show(estimate && this.isCurrent ? { path: "plans/route", body: planOf(site), drones } : null);
    const troubles = [...ownWarnings(site), ...warnings];
    byId("plan-warnings").hidden = !troubles.length;
    setText(byId("plan-warnings"), `Read ${format.plural(troubles.length, "warning")}`);
    byId("plan-notes").replaceChildren(
      ...troubles.map((text) => element("p", { className: "warning" }, text)),
      ...notes.map((text) => element("p", { className: "quiet" }, text)),
    );
  }
}
