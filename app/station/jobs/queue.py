"""Work in the background: the rows that ask for it, and the thread that runs them."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import select

from app.errors import Conflict
from app.station.jobs import rows as job_rows
from app.station.jobs.runner import JobRunner
from app.station.missions import Missions, mission_in
from app.store.models import Job, JobStatus, Mission
from app.store.store import Store

_TICK_S = 0.1
_AFTER_FAULT_S = 2.0


class JobQueue:
    def __init__(self, store: Store, missions: Missions, data_dir: Path, is_flying: Callable[[], bool]) -> None:
        self._store, self._missions, self._is_flying = store, missions, is_flying
        self._runner = JobRunner(store, missions, data_dir)
        self._running = threading.Lock()  # Held to use the runner.
        self._has_work, self._closing = threading.Event(), threading.Event()
        self._runner.recover()
        missions.purge()
        self._thread = threading.Thread(target=self._run, name="job queue", daemon=True)
        self._thread.start()

    def submit(self, kind: str, mission: Mission, params: dict[str, Any]) -> Job:
        """A mission that has no id yet is stored together with its job."""
        with self._store.sessions.begin() as session:
            owner = mission if mission.id is None else mission_in(session, mission.id)
            with session.no_autoflush:
                job = job_rows.enqueue(session, Job(kind=kind, mission=owner, params=params))
        self._has_work.set()
        return job

    def get(self, job_id: int) -> Job:
        with self._store.reads() as session:
            return job_rows.job_in(session, job_id)

    def newest(
        self,
        limit: int | None = None,
        before: int | None = None,
        mission_id: int | None = None,
        done: bool | None = None,
    ) -> list[Job]:
        query = select(Job).order_by(Job.id.desc()).limit(limit)
        if before is not None:
            query = query.where(Job.id < before)
        if mission_id is not None:
            query = query.where(Job.mission_id == mission_id)
        if done is not None:
            query = query.where((Job.status == JobStatus.DONE) == done)
        with self._store.reads() as session:
            return list(session.scalars(query))

    def unfinished(self, mission_id: int) -> list[Job]:
        with self._store.reads() as session:
            return [job for job in job_rows.unfinished(session) if job.mission_id == mission_id]

    def cancel(self, job_id: int) -> Job:
        with self._running:
            with self._store.sessions.begin() as session:
                job = job_rows.job_in(session, job_id)
                if job.status not in job_rows.UNFINISHED:
                    raise Conflict(f"Job {job_id} has already ended.")
                job_rows.give_up(job, JobStatus.CANCELLED, "It was cancelled.")
            self._runner.drop(lambda run: run.job_id == job_id)
        return job

    def retry(self, job_id: int) -> Job:
        with self._store.sessions.begin() as session:
            job = job_rows.job_in(session, job_id)
            if job.status not in (JobStatus.FAILED, JobStatus.CANCELLED):
                raise Conflict(f"Job {job_id} is {job.status}. Only a failed or cancelled job can be retried.")
            job_rows.enqueue(session, job)
        self._has_work.set()
        return job

    def delete_mission(self, mission_id: int) -> None:
        """Its jobs stop before its files go, so that none writes them again."""
        with self._running:
            self._missions.hide(mission_id)
            self._runner.drop(lambda run: run.mission_id == mission_id)
            self._runner.tidy()
        self._missions.purge()

    def close(self) -> None:
        """The next station goes on with what is left."""
        if not self._closing.is_set():
            self._closing.set()
            self._has_work.set()
            self._thread.join()
            with self._running:
                self._runner.put_all_back()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                with self._running:
                    is_busy = self._runner.step(self._is_flying())
            except Exception:  # Such as a full disk. The step is made again.
                logging.getLogger(__name__).exception("The job queue could not take a step")
                self._closing.wait(_AFTER_FAULT_S)
            else:
                self._has_work.wait(_TICK_S if is_busy else None)
                self._has_work.clear()
