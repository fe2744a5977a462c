"""The queue of work in the background."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Dict, Enum, Float, Integer, String
from apiflask.validators import Range

from app.station.jobs.kinds import KINDS
from app.store.models import Job, JobStatus
from app.web.rest.area import area, station
from app.web.rest.schemas.fields import PageIn, about, page_of

api = area("jobs", "Jobs")
_JOB = "/jobs/<int(max=999999999):job_id>"


class JobOut(Schema):
    id = Integer()
    kind = String(**about(f"One of {', '.join(KINDS)}."))
    mission_id = Integer()
    mission_name = String()
    status = Enum(JobStatus, by_value=True, **about("`paused` while a drone flies."))
    stage = String(allow_none=True, **about("What it is doing, or was doing when it stopped."))
    share = Float(**about("0 to 1, of the whole job."))
    elapsed_s = Float(**about("Time at work, without the time spent queued or paused."))
    left_s = Float(allow_none=True, **about("An estimate for the whole job. Null while unknown."))
    reason = String(allow_none=True, **about("Why it is paused, failed or was cancelled."))
    result = Dict(allow_none=True, **about("Once it is done. The fields depend on the kind."))


class JobsIn(PageIn):
    mission_id = Integer(validate=Range(1, 999_999_999), **about("Only this mission's jobs."))
    done = Boolean(**about("Only the jobs that are done, or only all the others."))


@api.get("/jobs")
@api.input(JobsIn, location="query")
@api.output(page_of(JobOut))
def list_jobs(query_data: dict[str, Any]) -> dict[str, Any]:
    """The jobs, newest first."""
    limit = query_data.pop("limit")
    jobs = station().jobs.newest(limit + 1, **query_data)
    return {"items": [describe_job(job) for job in jobs[:limit]], "next": jobs[limit - 1].id if jobs[limit:] else None}


@api.get(_JOB)
@api.output(JobOut)
def get_job(job_id: int) -> dict[str, Any]:
    """One job."""
    return describe_job(station().jobs.get(job_id))


@api.post(f"{_JOB}/cancel")
@api.output(JobOut)
@api.doc(responses=[409])
def cancel_job(job_id: int) -> dict[str, Any]:
    """Stops a job that has not ended."""
    return describe_job(station().jobs.cancel(job_id))


@api.post(f"{_JOB}/retry")
@api.output(JobOut, status_code=202)
@api.doc(responses=[409])
def retry_job(job_id: int) -> dict[str, Any]:
    """Queues a failed or cancelled job again. It goes on from its last finished stage."""
    return describe_job(station().jobs.retry(job_id))


def describe_job(job: Job) -> dict[str, Any]:
    columns = ("id", "kind", "mission_id", "status", "stage", "share", "elapsed_s", "left_s", "reason", "result")
    return {"mission_name": job.mission.name, **{name: getattr(job, name) for name in columns}}
