// A finished model in the 3D view, in one of its styles.
import * as THREE from "three";
import { element, themeColour } from "../dom.js";
import { CoverageLayer, GRADES } from "../views/coverage_layer.js";
import { TriangleIndex } from "./triangle_index.js";
import { wallTurnRad } from "./wall_turn.js";

const SPARSE_POINTS = 200_000;
const TILE_LIFT = 0.15; // Of a patch's width, so that its tile stands clear of the mesh.
const DARK_BACKS = "if (!gl_FrontFacing) diffuseColor.rgb *= 0.12;"; // So that a hole looks like one.
const HATCHED = "if (mod(gl_FragCoord.x + gl_FragCoord.y, 10.0) < 3.0) diffuseColor.rgb *= 0.4;";

function shadedBy(material, code) {
  material.onBeforeCompile = (shader) => {
    shader.fragmentShader = shader.fragmentShader.replace("#include <color_fragment>", `$& \n ${code}`);
  };
  material.customProgramCacheKey = () => code;
  return Object.assign(material, { side: THREE.DoubleSide });
}

/** Lit from over the viewer's left shoulder, so that the shape reads from every side. */
function clay(color) {
  const context = element("canvas", { width: 64, height: 64 }).getContext("2d");
  context.fillStyle = context.createRadialGradient(23, 17, 1, 29, 27, 40);
  ["#f6f3ec", "#a9adb2", "#2c333d"].forEach((colour, stop) => context.fillStyle.addColorStop(stop / 2, colour));
  context.fillRect(0, 0, 64, 64);
  const matcap = Object.assign(new THREE.CanvasTexture(context.canvas), { colorSpace: THREE.SRGBColorSpace });
  return new THREE.MeshMatcapMaterial({ matcap, color, flatShading: true });
}

export class ResultModel extends THREE.Group {
  /** The mesh's extent, or null while there is no mesh. */
  box = null;
  /** Of its walls, counter-clockwise from x. */
  turnRad = 0;
  #index = null;
  #coverage = new CoverageLayer();
  #materials = {
    textured: shadedBy(new THREE.MeshBasicMaterial(), DARK_BACKS), // Photographs have the light in them already.
    shaded: shadedBy(clay("white"), DARK_BACKS),
    wireframe: new THREE.MeshBasicMaterial({ color: themeColour("panel"), side: THREE.DoubleSide }),
    coverage: this.#coverage.material,
  };
  #surface = new THREE.Mesh();
  #filled = new THREE.Mesh(undefined, shadedBy(clay(themeColour("filled-surface")), HATCHED));
  #wires = new THREE.Mesh(undefined, new THREE.MeshBasicMaterial({ color: themeColour("quiet"), wireframe: true }));
  #cloud = new THREE.Points(undefined, new THREE.PointsMaterial({ vertexColors: true, sizeAttenuation: false }));

  constructor() {
    super();
    this.#materials.wireframe.setValues({ polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 });
    this.#materials.coverage.setValues({ vertexColors: false, color: themeColour("off-target-surface") });
    this.#wires.material.setValues({ transparent: true, opacity: 0.55 });
    this.add(this.#surface, this.#filled, this.#wires, this.#cloud, this.#coverage.tiles);
    this.visible = false;
  }

  get hasFilled() {
    return Boolean(this.#filled.geometry.index);
  }

  get triangles() {
    return [this.#surface, this.#filled].reduce((sum, { geometry }) => sum + (geometry.index?.count ?? 0) / 3, 0);
  }

  get points() {
    return this.#cloud.geometry.attributes.position?.count ?? 0;
  }

  /** Takes what `readMesh` gives, or null. The last mesh's cloud and coverage go with it. */
  showMesh(mesh) {
    this.#materials.textured.map?.dispose();
    const { surface, filled, map = null } = mesh ?? {};
    for (const [part, geometry] of [[this.#surface, surface], [this.#filled, filled], [this.#cloud]]) {
      part.geometry.dispose();
      part.geometry = geometry ?? new THREE.BufferGeometry();
    }
    this.#wires.geometry = this.#surface.geometry;
    this.#materials.textured.setValues({ map, vertexColors: Boolean(surface?.hasAttribute("color")) });
    this.#materials.textured.needsUpdate = true;
    this.#coverage.show([]);
    this.#index = mesh && new TriangleIndex([surface, filled].filter(Boolean));
    this.box = mesh && surface.boundingBox.clone().union((filled ?? surface).boundingBox);
    this.turnRad = mesh ? wallTurnRad(surface) : 0;
    this.visible = Boolean(mesh);
  }

  showCloud(geometry) {
    this.#cloud.geometry.dispose();
    this.#cloud.geometry = geometry;
  }

  showCoverage({ patch_width: width, grades }) {
    const patches = grades.flatMap(({ grade, patches: rows }) =>
      rows.map((row) => {
        const normal = new THREE.Vector3().fromArray(row, 3).normalize();
        const point = new THREE.Vector3().fromArray(row).addScaledVector(normal, TILE_LIFT * width);
        return { grade: GRADES.indexOf(grade), point, normal, areaM2: width ** 2 };
      }),
    );
    this.#coverage.show(patches);
  }

  /** "textured", "shaded", "wireframe", "points" or "coverage". */
  set style(style) {
    this.#cloud.visible = style === "points";
    this.#surface.visible = this.#filled.visible = style !== "points";
    this.#surface.material = this.#materials[style] ?? this.#materials.shaded;
    this.#wires.visible = style === "wireframe";
    this.#coverage.tiles.visible = style === "coverage";
  }

  /** The share of the cloud's points that a frame can afford. */
  set budget(share) {
    this.#cloud.geometry.setDrawRange(0, Math.ceil(share * this.points));
    this.#cloud.material.size = this.points < SPARSE_POINTS ? 3 : 2;
  }

  /** Hides what is behind any of these planes of the mission frame. */
  clip(planes) {
    const clippingPlanes = planes.map((plane) => plane.clone().applyMatrix4(this.parent.matrixWorld));
    for (const material of [...Object.values(this.#materials), ...this.children.map((part) => part.material)]) {
      material.clippingPlanes = clippingPlanes;
    }
  }

  cast(ray) {
    return this.#index?.cast(ray) ?? null;
  }

  /** The mesh's extent in the mission frame turned counter-clockwise by `yawRad`. */
  turnedBox(yawRad) {
    const [box, corner, turn] = [new THREE.Box3(), new THREE.Vector3(), new THREE.Matrix4().makeRotationZ(-yawRad)];
    for (const { position } of [this.#surface, this.#filled].map(({ geometry }) => geometry.attributes)) {
      for (let at = 0; at < position?.count; at++) {
        box.expandByPoint(corner.fromBufferAttribute(position, at).applyMatrix4(turn));
      }
    }
    return box;
  }
}
