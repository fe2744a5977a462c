// Draws only when asked. Without a GPU one frame takes a good part of a core, which a flight on the same laptop
// needs, so frames for new data are spaced by a multiple of what the last one cost.
// A frame is drawn out of sight and copied when it is done: for a canvas in the page, a browser without a GPU stops
// everything until then, a press on Land included.
import { WebGLRenderer } from "three";

const MIN_GAP_MS = 100;
const MAX_GAP_MS = 4000;
const GAP_PER_COST = { track: 10, mesh: 4 }; // A track changes all the time, and a mesh once a second.
const POLL_MS = 8;
const BUDGET_MS = 50; // For a frame while the camera moves. It gets fewer pixels and points until it fits.
const LEAST_SHARE = 0.12;
const STILL_MS = 250;
const SOFTWARE = /swiftshader|llvmpipe|software|basic render/i;

/** Null without WebGL 2. Smooth edges are left out where they would be drawn in software. */
export function hiddenContext() {
  const open = (antialias) =>
    document.createElement("canvas").getContext("webgl2", { antialias, alpha: false, preserveDrawingBuffer: true });
  const plain = open(false);
  return !plain || isSoftware(plain) ? plain : open(true);
}

export function isSoftware(context) {
  const name = context.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER;
  return SOFTWARE.test(context.getParameter(name));
}

export class PacedRenderer {
  #shown;
  #renderer;
  #draw;
  #wanted = null; // The gap before the next frame, in costs of the last. The operator's is 0.
  #busy = false;
  #last = { startMs: 0, costMs: 0 };
  #timer;
  #afterDraw;
  #stillTimer = null; // Set while the camera moves.
  #movingShare = 1;
  #lastShare = 1;

  constructor(shown, context, scene, camera, beforeDraw, afterDraw) {
    const { canvas } = context;
    this.#shown = shown;
    this.#afterDraw = afterDraw;
    this.#renderer = Object.assign(new WebGLRenderer({ canvas, context }), { localClippingEnabled: true });
    this.#draw = (share) => {
      const [width, height] = [shown.clientWidth, shown.clientHeight];
      const ratio = Math.min(devicePixelRatio, 1.5) * Math.sqrt(share);
      if (canvas.width !== Math.floor(width * ratio) || canvas.height !== Math.floor(height * ratio)) {
        this.#renderer.setDrawingBufferSize(width, height, ratio);
      }
      beforeDraw(share);
      this.#renderer.render(scene, camera);
    };
    canvas.addEventListener("webglcontextrestored", () => this.now());
  }

  /** Draws within the budget, and in full once the camera is still. */
  moving() {
    clearTimeout(this.#stillTimer);
    this.#stillTimer = setTimeout(() => {
      this.#stillTimer = null;
      if (this.#lastShare < 1) this.now();
    }, STILL_MS);
    this.now();
  }

  soon(news) {
    this.#wanted = Math.min(this.#wanted ?? Infinity, GAP_PER_COST[news]);
    this.#schedule();
  }

  now() {
    this.#wanted = 0;
    this.#schedule();
  }

  #schedule() {
    if (this.#busy || this.#wanted === null) return;
    clearTimeout(this.#timer);
    const gapMs = this.#wanted && Math.min(Math.max(this.#wanted * this.#last.costMs, MIN_GAP_MS), MAX_GAP_MS);
    const waitMs = this.#last.startMs + gapMs - performance.now();
    if (waitMs > 0) this.#timer = setTimeout(() => this.#schedule(), waitMs);
    else this.#frame();
  }

  async #frame() {
    this.#busy = true;
    await new Promise(requestAnimationFrame);
    this.#wanted = null;
    const startMs = performance.now();
    if (this.#shown.clientWidth) {
      const isMoving = this.#stillTimer !== null;
      this.#draw((this.#lastShare = isMoving ? this.#movingShare : 1));
      await this.#finished();
      this.#copy();
      this.#afterDraw();
      if (isMoving) this.#keepToBudget(performance.now() - startMs);
    }
    this.#last = { startMs, costMs: performance.now() - startMs };
    this.#busy = false;
    this.#schedule();
  }

  /** In steps of two, since each change of size costs a new buffer. */
  #keepToBudget(costMs) {
    if (costMs > BUDGET_MS && this.#movingShare / 2 > LEAST_SHARE) this.#movingShare /= 2;
    else if (costMs < BUDGET_MS / 2 && this.#movingShare < 1) this.#movingShare *= 2;
  }

  #copy() {
    const { width, height } = this.#renderer.domElement;
    if (!width || !height) return;
    if (this.#shown.width !== width || this.#shown.height !== height) Object.assign(this.#shown, { width, height });
    this.#shown.getContext("2d").drawImage(this.#renderer.domElement, 0, 0);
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
