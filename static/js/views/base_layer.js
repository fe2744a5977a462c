// The chosen base map's tiles. They lie over the grid, so the grid shows wherever they are missing.
import { api } from "../api.js";
import { app } from "../app.js";
import { element } from "../dom.js";
import { baseMaps } from "./base_maps.js";

export const MAX_ZOOM = 24;
const SHRUNK_ZOOMS = 2; // A map is still shown this far out from its coarsest tiles.
const LEAST_FETCHED_ZOOM = 20; // The station enlarges coarser tiles: a browser cannot draw one a million pixels wide.
const LANES = 3; // A browser has six connections to a host, and an order to land must find one free.

const waiting = [];
let busyLanes = 0;

async function inLane(work) {
  if (busyLanes < LANES) busyLanes++;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    if (waiting.length) waiting.shift()();
    else busyLanes--;
  }
}

/** The station's own tiles need the token, which an image cannot send. */
const StationTiles = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const tile = element("canvas", { width: 0, height: 0 });
    const fetchTile = async () => {
      if (!tile.isConnected) return; // The user has moved on.
      const blob = await api.blob(L.Util.template(this.options.url, { x, y, z }));
      if (!blob.size) return;
      const picture = await createImageBitmap(blob);
      Object.assign(tile, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
      picture.close();
    };
    queueMicrotask(() => inLane(fetchTile).then(() => done(null, tile), (error) => done(error, tile)));
    return tile;
  },
});

export function boundsOf({ bounds: [west, south, east, north] }) {
  return L.latLngBounds([south, west], [north, east < west ? east + 360 : east]);
}

function layerOf(basemap) {
  const { kind, tile_url: url, min_zoom, max_zoom } = basemap;
  const attribution = element("span", {}, basemap.attribution).innerHTML; // Leaflet takes markup.
  const options = { attribution, maxZoom: MAX_ZOOM, updateWhenZooming: false };
  if (kind === "online") return L.tileLayer(url, { ...options, maxNativeZoom: max_zoom });
  return new StationTiles({
    ...options,
    url,
    bounds: kind === "mbtiles" ? null : boundsOf(basemap), // The coarser tiles of an MBTiles file reach further.
    minZoom: Math.max(min_zoom - SHRUNK_ZOOMS, 0),
    minNativeZoom: min_zoom,
    maxNativeZoom: Math.max(max_zoom, LEAST_FETCHED_ZOOM),
  });
}

export class BaseLayer {
  /** Why the grid shows in place of the chosen map, or null. */
  trouble = null;
  #map;
  #onTrouble;
  #id = null;
  #layer = null;
  #fixed = null;

  constructor(map, onTrouble) {
    [this.#map, this.#onTrouble] = [map, onTrouble];
    app.on("basemap", () => this.#follow());
    app.on("link", () => app.link === "up" && this.#retry());
    addEventListener("online", () => this.#retry());
    queueMicrotask(() => this.#follow());
  }

  /** A mission's own map, in place of the chosen one. Null gives that back. */
  set fixed(basemap) {
    this.#fixed = basemap;
    this.#follow();
  }

  #follow() {
    const basemap = this.#fixed ?? baseMaps.chosen;
    if (basemap.id === this.#id) return;
    this.#id = basemap.id;
    this.#layer?.off("tileload tileerror load").remove();
    this.#layer = basemap.kind === "grid" ? null : this.#watched(layerOf(basemap), basemap).addTo(this.#map);
    this.#say(null);
  }

  #watched(layer, { kind, name }) {
    const cause = kind === "online" ? "Offline, or no tiles for this place" : `${name} could not be read`;
    let [loaded, failed] = [0, 0];
    layer.on("tileload", () => loaded++).on("tileerror", () => failed++);
    return layer.on("load", () => {
      if (loaded || failed) this.#say(loaded ? null : `${cause}: showing the grid.`);
      loaded = failed = 0;
    });
  }

  #retry() {
    if (!this.trouble) return;
    this.#id = null;
    this.#follow();
  }

  #say(trouble) {
    this.trouble = trouble;
    this.#onTrouble();
  }
}
