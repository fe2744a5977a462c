// The live mesh and its coverage, in a ModelView. They are built just before a frame, so at the frames' own pace.
import * as THREE from "three";
import { element, setText } from "../dom.js";
import * as format from "../format.js";
import { coarser } from "../views/coarser.js";
import { CoverageLayer, GRADES, readPatches } from "../views/coverage_layer.js";
import { SHADED, chunkMesh, discard } from "../views/model_parts.js";
import { asSwitch } from "./layout.js";

const TRIANGLE_BYTES = 12;
const asTheyAre = (bytes) => bytes;

export class LiveMesh {
  #view;
  #group = new THREE.Group();
  #layer = new CoverageLayer();
  #meshes = new Map(); // By the chunk that each was made from.
  #flight = null;
  #newest = [];
  #painted = null;
  #areas = GRADES.map(() => element("span"));
  #legend = element("ul", { id: "fly-grades", className: "legend swatches if-large", hidden: true });
  #switch = element("button", { id: "fly-colour", type: "button", className: "if-large" }, "Coverage");
  #isColoured = asSwitch(this.#switch, () => this.#view.redraw());

  constructor(view, section) {
    this.#view = view;
    view.mission.add(this.#group, this.#layer.tiles);
    this.#switch.dataset.for = "scan";
    view.tools.prepend(this.#switch);
    const entry = (name, grade) =>
      element("li", { className: `${name}-surface` }, `${format.sentence(name)} `, this.#areas[grade]);
    this.#legend.append(...GRADES.map(entry).reverse());
    section.append(this.#legend);
    view.addEventListener("draw", () => this.#flight && this.#build(this.#flight));
  }

  show(flight) {
    const newest = [flight, flight.latest("chunk"), flight.latest("coverage")];
    if (newest.every((part, index) => part === this.#newest[index])) return;
    [this.#flight, this.#newest] = [flight, newest];
    const triangles =
      [...flight.chunks.values()].reduce((sum, chunk) => sum + chunk.triangles.byteLength, 0) / TRIANGLE_BYTES;
    this.#view.canvas.dataset.triangles = triangles;
    this.#view.caption = triangles ? `${format.count(triangles)} triangles` : "";
    this.#view.redraw({ news: "mesh" });
  }

  #build(flight) {
    const coverage = this.#isColoured() ? flight.latest("coverage") : null;
    this.#legend.hidden = !coverage;
    this.#layer.tiles.visible = Boolean(coverage);
    if (coverage && coverage !== this.#painted) this.#paint(coverage);
    for (const [chunk, mesh] of this.#meshes) {
      if (flight.chunks.get(chunk.key) === chunk) continue;
      discard(mesh);
      this.#meshes.delete(chunk);
    }
    for (const chunk of flight.chunks.values()) {
      if (!this.#meshes.has(chunk)) this.#meshes.set(chunk, this.#meshOf(chunk));
      const mesh = this.#meshes.get(chunk);
      mesh.material = coverage ? this.#layer.material : SHADED;
      if (!mesh.parent) this.#group.add(mesh);
    }
  }

  #meshOf(chunk) {
    const mesh = chunkMesh(chunk, asTheyAre, SHADED);
    if (this.#view.isSoftware) mesh.geometry = coarser(mesh.geometry);
    return mesh;
  }

  #paint(coverage) {
    const patches = readPatches(coverage, asTheyAre);
    this.#painted = coverage;
    this.#layer.show(patches);
    this.#areas.forEach((label, grade) => {
      setText(label, format.area(patches.reduce((sum, patch) => sum + (patch.grade === grade ? patch.areaM2 : 0), 0)));
    });
  }
}
