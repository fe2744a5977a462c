// Colours a mesh by the grade of the patches near it, and draws a tile for each patch that is not good,
// so that surface which is not in the mesh shows too.
import * as THREE from "three";
import { themeColour } from "../dom.js";

export const GRADES = ["unseen", "weak", "good"]; // In the order of their numbers on the wire.
const TILE_SHARE = [0.62, 0.8]; // Of a patch's side. The gaps tell tiles from mesh without the help of colour.
const MOST_CELLS = 96; // Along a side of the grid that carries the colours to the mesh.
const CORNERS = [-1, -1, 1, -1, 1, 1, -1, -1, 1, 1, -1, 1];

export function readPatches(item, bytesOf) {
  const [points, normals, areas] = [item.points_m, item.normals, item.areas_m2].map(
    (span) => new Float32Array(bytesOf(span)),
  );
  return Array.from(new Uint8Array(bytesOf(item.grades)), (grade, index) => ({
    grade,
    point: new THREE.Vector3().fromArray(points, 3 * index),
    normal: new THREE.Vector3().fromArray(normals, 3 * index).normalize(),
    areaM2: areas[index],
  })).filter(({ point, normal, areaM2 }) => Number.isFinite(point.lengthSq() + normal.lengthSq() + areaM2));
}

export class CoverageLayer {
  tiles = new THREE.Mesh(
    new THREE.BufferGeometry(),
    new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true, side: THREE.DoubleSide }),
  );
  /** For the mesh, which must be in the mission frame. Away from any patch it keeps its own colours. */
  material = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true, side: THREE.DoubleSide });
  #colours = GRADES.map((name) => new THREE.Color(themeColour(`${name}-surface`)));
  #uniforms = { grid: { value: null }, gridStart: { value: new THREE.Vector3() }, gridSize: { value: null } };

  constructor() {
    this.material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, this.#uniforms);
      shader.vertexShader = `uniform vec3 gridStart, gridSize; varying vec3 inGrid;\n${shader.vertexShader}`.replace(
        "#include <begin_vertex>",
        "$& \n inGrid = (position - gridStart) / gridSize;",
      );
      // Dividing by alpha undoes the blend with empty cells, so a patch's colour reaches a little beyond its cell.
      shader.fragmentShader = `uniform highp sampler3D grid; varying vec3 inGrid;\n${shader.fragmentShader}`.replace(
        "#include <color_fragment>",
        "$& \n vec4 graded = texture(grid, inGrid); if (graded.a > 0.04) diffuseColor.rgb = graded.rgb / graded.a;",
      );
    };
    this.show([]);
  }

  show(patches) {
    this.#fillGrid(patches);
    this.#layTiles(patches.filter(({ grade }) => grade in TILE_SHARE));
  }

  #fillGrid(patches) {
    const box = new THREE.Box3().setFromPoints(patches.map(({ point }) => point));
    if (box.isEmpty()) box.expandByPoint(new THREE.Vector3());
    const largestM2 = patches.reduce((largest, { areaM2 }) => Math.max(largest, areaM2), 0) || 1;
    const leastM = 1.1 * Math.sqrt(largestM2); // Wider than a patch, so that no cell between two stays empty.
    const cellM = Math.max(leastM, ...box.getSize(new THREE.Vector3()).divideScalar(MOST_CELLS));
    box.expandByScalar(1.5 * cellM); // An empty rim, which is what the mesh outside the grid reads.
    const cells = box.getSize(new THREE.Vector3()).divideScalar(cellM).ceil();
    const texels = new Uint8Array(4 * cells.x * cells.y * cells.z);
    const bytes = this.#colours.map((colour) => [...colour, 1].map((channel) => Math.round(255 * channel)));
    // Where grades share a cell the best shows on the mesh. The others have their tiles.
    for (const { point, grade } of [...patches].sort((a, b) => a.grade - b.grade)) {
      const { x, y, z } = point.clone().sub(box.min).divideScalar(cellM).floor();
      texels.set(bytes[grade], 4 * (x + cells.x * (y + cells.y * z)));
    }
    const { grid, gridStart, gridSize } = this.#uniforms;
    grid.value?.dispose();
    grid.value = new THREE.Data3DTexture(texels, ...cells);
    Object.assign(grid.value, { minFilter: THREE.LinearFilter, magFilter: THREE.LinearFilter, needsUpdate: true });
    [gridStart.value, gridSize.value] = [box.min, cells.multiplyScalar(cellM)];
  }

  #layTiles(patches) {
    const [positions, colours] = [0, 1].map(() => new Float32Array(18 * patches.length));
    const [along, up, corner] = [0, 1, 2].map(() => new THREE.Vector3());
    patches.forEach(({ point, normal, areaM2, grade }, index) => {
      const halfM = (TILE_SHARE[grade] * Math.sqrt(areaM2)) / 2;
      along.set(-normal.y, normal.x, 0);
      if (along.lengthSq() < 0.01) along.set(1, 0, 0);
      up.crossVectors(normal, along.normalize());
      for (let at = 0; at < 6; at++) {
        corner.copy(point).addScaledVector(along, halfM * CORNERS[2 * at]);
        corner.addScaledVector(up, halfM * CORNERS[2 * at + 1]).toArray(positions, 18 * index + 3 * at);
        this.#colours[grade].toArray(colours, 18 * index + 3 * at);
      }
    });
    this.tiles.geometry.dispose();
    this.tiles.geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(positions, 3))
      .setAttribute("color", new THREE.BufferAttribute(colours, 3));
  }
}
