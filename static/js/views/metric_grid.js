// Lines a round number of metres apart, north up through the take-off point. Every fifth is stronger.
const LEAST_GAP_PX = 16;
const WIDEST_GAP_M = 1000; // Beyond it the earth is not flat enough.

export class MetricGrid {
  #map;
  #frame = null;
  #fine;
  #coarse;

  constructor(map) {
    this.#map = map;
    const pane = "grid";
    map.createPane(pane);
    [this.#fine, this.#coarse] = ["grid", "grid coarse"].map((className) =>
      L.polyline([], { className, pane, interactive: false }).addTo(map),
    );
    map.on("moveend", () => this.#draw());
  }

  show(frame) {
    this.#frame = frame;
    this.#draw();
  }

  #draw() {
    const frame = this.#frame;
    if (!frame) return;
    const pxPerM = this.#map.project(frame.origin).distanceTo(this.#map.project(frame.offset(1, 0)));
    const decade = 10 ** Math.floor(Math.log10(LEAST_GAP_PX / pxPerM));
    const gapM = [1, 2, 10].map((step) => step * decade).find((gap) => gap * pxPerM >= LEAST_GAP_PX);
    const view = this.#map.getBounds().pad(0.2);
    const [[west, south], [east, north]] = [view.getSouthWest(), view.getNorthEast()].map((at) => frame.eastNorth(at));
    const [fine, coarse] = [[], []];
    const rule = (fromM, toM, line) => {
      for (let index = Math.ceil(fromM / gapM); index * gapM <= toM && gapM <= WIDEST_GAP_M; index++) {
        (index % 5 ? fine : coarse).push(line(index * gapM));
      }
    };
    rule(west, east, (at) => [frame.offset(at, south), frame.offset(at, north)]);
    rule(south, north, (at) => [frame.offset(west, at), frame.offset(east, at)]);
    this.#fine.setLatLngs(fine);
    this.#coarse.setLatLngs(coarse);
  }
}
