// Draws only when asked. Without a GPU one frame takes a good part of a core, which a flight on the same laptop
// needs, so frames for new data are spaced by a multiple of what the last one cost.
import { WebGLRenderer } from "three";

const MIN_GAP_MS = 100;
const MAX_GAP_MS = 4000;
const GAP_PER_COST = 10;
const POLL_MS = 8;

export class PacedRenderer {
  #renderer;
  #draw;
  #wanted = null; // "soon" for data, "now" for the operator.
  #busy = false;
  #restUntilMs = 0;
  #timer;

  constructor(canvas, context, scene, camera) {
    this.#renderer = new WebGLRenderer({ canvas, context });
    this.#draw = () => {
      const [width, height] = [canvas.clientWidth, canvas.clientHeight];
      const ratio = Math.min(devicePixelRatio, 1.5);
      if (canvas.width !== Math.floor(width * ratio) || canvas.height !== Math.floor(height * ratio)) {
        this.#renderer.setDrawingBufferSize(width, height, ratio);
      }
      camera.aspect = width / height;
      camera.updateProjectionMatrix();
      this.#renderer.render(scene, camera);
    };
    new ResizeObserver(() => this.now()).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.now());
  }

  soon() {
    this.#wanted ??= "soon";
    this.#schedule();
  }

  now() {
    this.#wanted = "now";
    this.#schedule();
  }

  #schedule() {
    if (this.#busy || !this.#wanted) return;
    clearTimeout(this.#timer);
    const waitMs = this.#wanted === "now" ? 0 : this.#restUntilMs - performance.now();
    if (waitMs > 0) this.#timer = setTimeout(() => this.#schedule(), waitMs);
    else this.#frame();
  }

  async #frame() {
    this.#busy = true;
    await new Promise(requestAnimationFrame);
    this.#wanted = null;
    const startMs = performance.now();
    if (this.#renderer.domElement.clientWidth) {
      this.#draw();
      await this.#finished();
    }
    const gapMs = GAP_PER_COST * (performance.now() - startMs);
    this.#restUntilMs = startMs + Math.min(Math.max(gapMs, MIN_GAP_MS), MAX_GAP_MS);
    this.#busy = false;
    this.#schedule();
  }

  async #finished() {
    const gl = this.#renderer.getContext();
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (!fence) return; // The context is lost.
    gl.flush();
    while (gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    gl.deleteSync(fence);
  }
}
