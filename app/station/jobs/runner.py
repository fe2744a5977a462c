"""Starts, pauses and ends the processes of jobs, and keeps their rows true. One thread uses it at a time."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError, ProgrammingError
from sqlalchemy.orm import Session

from app.station.jobs import rows as job_rows
from app.station.jobs.kinds import KINDS, Lane
from app.station.jobs.processes import JobRun, kill_strays
from app.station.missions import Missions
from app.station.page_wording import for_page
from app.store.models import Job, JobStatus, MissionStatus
from app.store.store import Store

LONGEST_SILENCE_S = 3600.0
_SAVE_EVERY_S = 0.5
_YIELDING = "A drone is flying, and gets the whole computer. This goes on after the landing."
_FREE_MEMORY = "The computer may be short of memory. Close other programs, then retry."


class JobRunner:
    def __init__(self, store: Store, missions: Missions, data_dir: Path) -> None:
        self._store, self._missions, self._data_dir = store, missions, data_dir
        self._jobs_dir = data_dir / "jobs"
        self._runs: dict[Lane, JobRun] = {}
        self._saved_s = 0.0

    def recover(self) -> None:
        """Takes over from a station that was killed."""
        with self._store.sessions.begin() as session:
            jobs = job_rows.unfinished(session)
            kill_strays([self._job_dir(job) for job in jobs])
            for job in jobs:
                if job.status is JobStatus.RUNNING:
                    job_rows.note_death(job, "the station was killed", _FREE_MEMORY)
                else:
                    job_rows.put_back(job)
        self.tidy()

    def step(self, is_flying: bool) -> bool:
        """False when nothing is left to do."""
        for run in self._runs.values():
            run.pause(is_flying)  # First, since all that follows may wait for the disk.
        for lane, run in list(self._runs.items()):
            if not run.look() or run.silent_s > LONGEST_SILENCE_S:
                self._end(run)
                del self._runs[lane]
                self.tidy()
        with self._store.reads() as session:
            jobs = job_rows.unfinished(session)
        for job in jobs:
            lane = KINDS[job.kind].lane
            if job.mission.status is MissionStatus.RUNNING and not KINDS[job.kind].makes_mission:
                # A scan that is resumed or finished writes its results again. The job starts afresh on those.
                if self._run_of(job):
                    self._runs.pop(lane).stop()
            elif not is_flying and lane not in self._runs:
                self._start(job)
        is_due = bool(self._runs) and not is_flying and time.monotonic() - self._saved_s > _SAVE_EVERY_S
        if is_due or any(job.status is not self._status(job, is_flying) for job in jobs):
            self._save(is_flying)
        return bool(jobs)

    def drop(self, is_unwanted: Callable[[JobRun], bool]) -> None:
        for lane, run in list(self._runs.items()):
            if is_unwanted(run):
                self._runs.pop(lane).stop()

    def put_all_back(self) -> None:
        self.drop(lambda _: True)
        with self._store.sessions.begin() as session:
            for job in job_rows.unfinished(session):
                job_rows.put_back(job)

    def tidy(self) -> None:
        """A job's own folder stays while it may run, or for its log if it failed."""
        with self._store.sessions.begin() as session:
            job_rows.prune(session)
            wanted = session.scalars(select(Job.id).where(Job.status.in_([*job_rows.UNFINISHED, JobStatus.FAILED])))
            names = set(map(str, wanted))
        for job_dir in self._jobs_dir.glob("*"):
            if job_dir.name not in names:
                shutil.rmtree(job_dir, ignore_errors=True)

    def _start(self, job: Job) -> None:
        # Uploaded files get their whole paths only now, so that the data folder may move while a job waits.
        folder, footage = self._missions.folder(job.mission), self._missions.footage(job.mission)
        params = job.params | {key: str(footage / path) for key, path in job.params.get("uploaded", {}).items()}
        try:
            self._runs[KINDS[job.kind].lane] = JobRun(job, folder, params, self._job_dir(job))
        except OSError as error:
            reason = f"It could not be started: {error.strerror}. Check the disk, then retry."
            with self._store.sessions.begin() as session:
                job_rows.give_up(job_rows.job_in(session, job.id), JobStatus.FAILED, reason)

    def _status(self, job: Job, is_flying: bool) -> JobStatus:
        return JobStatus.PAUSED if is_flying else JobStatus.RUNNING if self._run_of(job) else JobStatus.QUEUED

    def _save(self, is_flying: bool) -> None:
        self._saved_s = time.monotonic()
        with self._store.sessions.begin() as session:
            for job in job_rows.unfinished(session):
                job.status, job.reason = self._status(job, is_flying), _YIELDING if is_flying else None
                if run := self._run_of(job):
                    job.stage, job.share, job.elapsed_s, job.left_s = run.stage, run.share, run.elapsed_s, run.left_s

    def _end(self, run: JobRun) -> None:
        run.stop()
        with self._store.sessions.begin() as session:
            job = job_rows.job_in(session, run.job_id)
            job.stage, job.share, job.elapsed_s = run.stage, run.share, run.elapsed_s
            if "result" in run.ending:
                _finish(session, job, run.ending["result"])
            elif "reason" in run.ending:
                job_rows.give_up(job, JobStatus.FAILED, for_page(run.ending["reason"], self._data_dir))
            elif run.silent_s > LONGEST_SILENCE_S:
                job_rows.give_up(job, JobStatus.FAILED, "It made no progress for an hour, and was stopped. Retry it.")
            else:
                job_rows.note_death(job, _how_it_died(run.ending.get("exit_status")), _FREE_MEMORY)
        if job.kind == "restore" and job.status is JobStatus.DONE:  # The mission now holds all that the archive did.
            shutil.rmtree(self._missions.footage(job.mission), ignore_errors=True)

    def _run_of(self, job: Job) -> JobRun | None:
        return next((run for run in self._runs.values() if run.job_id == job.id), None)

    def _job_dir(self, job: Job) -> Path:
        return self._jobs_dir / str(job.id)


def _finish(session: Session, job: Job, result: dict[str, Any] | None) -> None:
    """An archive's row comes from outside. One that cannot be stored must not be tried for ever."""
    try:
        with session.begin_nested():
            job_rows.finish(job, result)
    except (KeyError, TypeError, ValueError, OverflowError, IntegrityError, ProgrammingError):
        job_rows.give_up(job, JobStatus.FAILED, "The mission that it made cannot be stored. Export it again.")


def _how_it_died(exit_status: int | None) -> str:
    if exit_status is None:
        return "its process vanished"
    how = f"was killed by signal {-exit_status}" if exit_status < 0 else f"ended with status {exit_status}"
    return f"its process {how}"
