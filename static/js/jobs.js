// Work that the station does in the background.
import { api, ApiError } from "./api.js";
import * as format from "./format.js";

const POLL_MS = 400;

export const isUnfinished = ({ status }) => ["queued", "running", "paused"].includes(status);
export const makesMission = ({ kind }) => ["import", "restore", "detect"].includes(kind);

/** Resolves to the job once it is done, or throws its reason. It waits through a restart of the station. */
export async function followJob(job, onProgress = () => {}) {
  while (isUnfinished(job)) {
    onProgress(job);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await api.get(`jobs/${job.id}`).catch((error) => (error.status ? Promise.reject(error) : job));
  }
  if (job.status !== "done") throw new ApiError(job.reason, 409, { job });
  return job;
}

/** An estimate, so it is rounded coarsely. */
export function timeLeft(seconds) {
  if (seconds === null) return format.DASH;
  if (seconds < 55) return `about ${Math.max(1, Math.ceil(seconds / 5)) * 5} s left`;
  return seconds < 5400 ? `about ${Math.round(seconds / 60)} min left` : `about ${(seconds / 3600).toFixed(1)} h left`;
}

/** What a job that has not ended is doing, in a few words. */
export function jobState({ status, stage }) {
  return { queued: "Waiting its turn", paused: "Paused until the drone lands" }[status] ?? stage;
}
