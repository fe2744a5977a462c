// Sends an upload's files in pieces, and goes on by itself after a lost connection or a restart of the station.
import { api } from "../api.js";
import { app } from "../app.js";

const [LEAST_PIECE_BYTES, MOST_PIECE_BYTES] = [2 ** 19, 2 ** 25];
const PIECE_S = 0.5; // Short, so that the bar moves, and a flight is soon left alone.
const STALLED_MS = 60_000;
const RETRY_MS = 1500;
const SPEED_OVER_MS = 5000;

export const needed = ({ files }) => files.filter(({ url }) => url);
export const sum = (files, field) => files.reduce((total, file) => total + file[field], 0);
export const isWhole = (upload) => needed(upload).every(({ received, bytes }) => received === bytes);

/** The same files, dropped again, give the same upload. */
export function beginUpload(picks) {
  const key = String(picks.reduce((mark, { file }) => (Math.imul(mark, 31) + (file.lastModified | 0)) | 0, 0));
  return api.post("uploads", { files: picks.map(({ name, file }) => ({ name, bytes: file.size })), key });
}

export class Sender {
  /** Null until it is known. */
  bytesPerSecond = null;
  /** What it waits for: "station", "landing" or null. */
  waitingFor = null;
  #stopping = new AbortController();
  #marks = [];
  #pieceBytes = LEAST_PIECE_BYTES;

  /** Keeps the `received` of the upload's files up to date. Resolves once all have come, or once it is stopped. */
  async send(upload, picks, onProgress) {
    for (const [index, file] of upload.files.entries()) {
      while (file.url && file.received < file.bytes && !this.#stopping.signal.aborted) {
        // A flight needs the station's cores and disk, and perhaps this very Wi-Fi.
        await (app.flight?.flying ? this.#waitFor("landing") : this.#sendPiece(file, picks[index].file));
        onProgress();
      }
    }
  }

  stop() {
    this.#stopping.abort();
  }

  async #sendPiece(file, source) {
    const [startMs, piece] = [performance.now(), await read(source, file.received, this.#pieceBytes)];
    const signal = AbortSignal.any([this.#stopping.signal, AbortSignal.timeout(STALLED_MS)]);
    try {
      ({ received: file.received } = await api.put(`${file.url}?offset=${file.received}`, piece, signal));
      this.waitingFor = null;
      this.#time(piece.size, startMs);
    } catch (error) {
      if (error.detail?.received !== undefined) file.received = error.detail.received;
      else if (error.status && error.status !== 400) throw error; // 400 is a body that broke off.
      else if (!this.#stopping.signal.aborted) await this.#waitFor("station");
    }
  }

  #waitFor(what) {
    [this.waitingFor, this.bytesPerSecond, this.#marks, this.#pieceBytes] = [what, null, [], LEAST_PIECE_BYTES];
    return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }

  #time(bytes, startMs) {
    const endMs = performance.now();
    this.#marks = [...this.#marks.filter((mark) => endMs - mark.endMs < SPEED_OVER_MS), { bytes, startMs, endMs }];
    this.bytesPerSecond = (1000 * sum(this.#marks, "bytes")) / Math.max(1, endMs - this.#marks[0].startMs);
    const fittingBytes = Math.round(PIECE_S * this.bytesPerSecond);
    this.#pieceBytes = Math.min(Math.max(fittingBytes, LEAST_PIECE_BYTES), MOST_PIECE_BYTES);
  }
}

/** Tried here first, since `fetch` fails in the same way for a pulled memory card as for a lost station. */
async function read(source, offset, bytes) {
  const piece = source.slice(offset, offset + bytes);
  const first = await piece.slice(0, 1).arrayBuffer().catch(() => null);
  if (!first?.byteLength) throw new Error(`${source.name} can no longer be read. Put it back, and drop it again.`);
  return piece;
}
