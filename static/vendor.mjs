// `npm run build`: copies the browser libraries, with their licences, from node_modules to static/vendor.
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const LIBRARIES = {
  three: [
    "build/three.module.js",
    "build/three.core.js",
    "examples/jsm/controls/OrbitControls.js",
    "examples/jsm/loaders/GLTFLoader.js",
    "examples/jsm/utils/BufferGeometryUtils.js",
    "examples/jsm/utils/SkeletonUtils.js",
  ],
  leaflet: ["dist/leaflet.js", "dist/leaflet.css"],
  "socket.io-client": ["dist/socket.io.esm.min.js"],
  "swagger-ui-dist": ["swagger-ui-bundle.js", "swagger-ui.css", "NOTICE"],
};

const here = dirname(fileURLToPath(import.meta.url));
rmSync(join(here, "vendor"), { recursive: true, force: true });
for (const [library, files] of Object.entries(LIBRARIES)) {
  for (const file of [...files, "LICENSE"]) {
    const copy = join(here, "vendor", library.split("/").at(-1), file.replace(/^(dist|build|examples\/jsm)\//, ""));
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(join(here, "..", "node_modules", library, file), copy);
  }
}
