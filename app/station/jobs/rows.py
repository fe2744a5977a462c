"""Each change to a job's row. Its mission changes in the same transaction, so a kill cannot part the two."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import delete, func, or_, select
from sqlalchemy.orm import Session

from app.errors import NotFound
from app.station.jobs.kinds import KINDS
from app.station.missions import MAX_NAME_CHARACTERS, MAX_NOTES_CHARACTERS, flies_simulated
from app.store.models import Job, JobStatus, Mission, MissionStatus
from app.store.store import utc_now

UNFINISHED = (JobStatus.QUEUED, JobStatus.RUNNING, JobStatus.PAUSED)
MAX_DEATHS = 3
_KEPT_FOR, _KEPT_AT_MOST = timedelta(days=7), 200


def job_in(session: Session, job_id: int) -> Job:
    if job := session.get(Job, job_id):
        return job
    raise NotFound(f"There is no job {job_id}. Old jobs are cleared, and so are those of a deleted mission.")


def unfinished(session: Session) -> list[Job]:
    return list(session.scalars(select(Job).where(Job.status.in_(UNFINISHED)).order_by(Job.turn)))


def enqueue(session: Session, job: Job) -> Job:
    """Puts a new job, or one to retry, at the end of the queue."""
    job.turn = (session.scalar(select(func.max(Job.turn))) or 0) + 1
    job.status, job.share, job.elapsed_s, job.deaths = JobStatus.QUEUED, 0.0, 0.0, 0
    job.stage = job.left_s = job.reason = job.result = job.ended_at = None
    if KINDS[job.kind].makes_mission:
        job.mission.status, job.mission.reason, job.mission.ended_at = MissionStatus.RUNNING, None, None
    session.add(job)
    return job


def put_back(job: Job) -> None:
    """It keeps its turn, and goes on from its last finished stage."""
    job.status, job.left_s, job.reason = JobStatus.QUEUED, None, None


def note_death(job: Job, how: str, remedy: str) -> None:
    job.deaths += 1
    if job.deaths < MAX_DEATHS:
        put_back(job)
    else:
        give_up(job, JobStatus.FAILED, f"It was cut short {job.deaths} times, the last time because {how}. {remedy}")


def give_up(job: Job, status: JobStatus, reason: str) -> None:
    job.status, job.reason, job.left_s, job.ended_at = status, reason, None, utc_now()
    if KINDS[job.kind].makes_mission:
        job.mission.status, job.mission.reason, job.mission.ended_at = MissionStatus.FAILED, reason, job.ended_at


def finish(job: Job, result: dict[str, Any] | None) -> None:
    job.status, job.result, job.ended_at = JobStatus.DONE, result, utc_now()
    job.stage, job.share, job.left_s, job.reason = None, 1.0, None, None
    if KINDS[job.kind].makes_mission:
        _fill(job.mission, result or {})


def prune(session: Session) -> None:
    """An import that did not get done stays as long as its mission, so that it can be retried."""
    makers = [name for name, kind in KINDS.items() if kind.makes_mission]
    spent = Job.status.not_in(UNFINISHED) & or_(Job.status == JobStatus.DONE, Job.kind.not_in(makers))
    latest = select(Job.id).where(spent).order_by(Job.turn.desc()).limit(_KEPT_AT_MOST)
    session.execute(delete(Job).where(spent, or_(Job.ended_at < utc_now() - _KEPT_FOR, Job.id.not_in(latest))))


def _fill(mission: Mission, result: dict[str, Any]) -> None:
    """An import gives `status` and `reason`. A restored mission brings the rest of its row too."""
    status = MissionStatus(result["status"])
    mission.status = MissionStatus.FAILED if status is MissionStatus.RUNNING else status
    mission.reason, mission.ended_at = result["reason"], _moment(result.get("ended_at"))
    if "kind" in result:
        mission.kind, mission.request, mission.starts = result["kind"], result["request"], result["starts"]
        mission.name = result["name"][:MAX_NAME_CHARACTERS]
        mission.notes = "\n".join(filter(None, [result["notes"], mission.notes]))[:MAX_NOTES_CHARACTERS]
        mission.started_at, mission.simulated = _moment(result["started_at"]), flies_simulated(result["request"])


def _moment(text: str | None) -> datetime:
    moment = datetime.fromisoformat(text) if text else utc_now()
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
