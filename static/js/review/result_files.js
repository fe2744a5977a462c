// Reads a result's mesh.glb and cloud.ply into geometry in the mission frame.
import * as THREE from "three";
import { GLTFLoader } from "../../vendor/three/loaders/GLTFLoader.js";
import { ApiError } from "../api.js";
import { LINEAR } from "../views/model_parts.js";

const POINT_BYTES = 16;
const SCATTER = 2654435761; // A prime. Stepping by it makes any first part of the points an even sample.
const PLY_PROPERTIES = "float x,float y,float z,uchar red,uchar green,uchar blue,uchar alpha";

const damaged = (name) =>
  new ApiError(`${name} is damaged, or another program has changed it. Run the job again.`, 422);

/** Gives the measured `surface`, the `filled` faces or null, and the texture as `map` or null. */
export async function readMesh(blob) {
  // The file may be a stranger's, so it may name nothing outside itself.
  const manager = new THREE.LoadingManager().setURLModifier((url) => (url.startsWith("blob:") ? url : "data:,"));
  const gltf = await new GLTFLoader(manager).parseAsync(await blob.arrayBuffer(), "").catch(() => null);
  const parts = gltf?.scene.getObjectsByProperty("isMesh", true) ?? [];
  const [surface, filled] = ["surface", "filled"].map((name) => parts.find(({ material }) => material.name === name));
  if (!surface?.geometry.index) throw damaged("mesh.glb");
  for (const { geometry } of parts)
    geometry
      .deleteAttribute("normal")
      .rotateX(Math.PI / 2)
      .computeBoundingBox();
  if (!(surface.geometry.boundingBox.getSize(new THREE.Vector3()).length() > 0)) throw damaged("mesh.glb");
  return { surface: surface.geometry, filled: filled?.geometry ?? null, map: surface.material.map };
}

/**
 * An even sample of a cloud. It reads only the layout that meshpilot writes, since a general reader would hold up
 * the page, and Land, for seconds.
 */
export async function readCloud(blob, mostPoints) {
  const buffer = await blob.arrayBuffer();
  const header = new TextDecoder("latin1").decode(buffer.slice(0, 1024)).match(/^ply\n[^]*?end_header\n/)?.[0] ?? "";
  const count = Number(header.match(/element vertex (\d+)/)?.[1]);
  const properties = [...header.matchAll(/property (.*)/g)].map(([, property]) => property).join();
  const isEmpty = count === 0 && buffer.byteLength === header.length;
  const isWhole = properties === PLY_PROPERTIES && buffer.byteLength === header.length + count * POINT_BYTES;
  if (!isEmpty && !isWhole) throw damaged("cloud.ply");

  const [data, kept] = [new DataView(buffer, header.length), Math.min(count, mostPoints)];
  const [positions, colours] = [new Float32Array(3 * kept), new Uint16Array(3 * kept)];
  for (let point = 0, source = 0; point < kept; point++, source = (source + SCATTER) % count) {
    for (let axis = 0; axis < 3; axis++) {
      positions[3 * point + axis] = data.getFloat32(source * POINT_BYTES + 4 * axis, true);
      colours[3 * point + axis] = 65535 * LINEAR[data.getUint8(source * POINT_BYTES + 12 + axis)];
    }
  }
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("color", new THREE.BufferAttribute(colours, 3, true));
}
