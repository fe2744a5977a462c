import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest

from app.errors import Conflict, NotFound
from app.messages import JobProgress
from app.missions.imports.station_job import WholeJob
from app.station.jobs import runner as job_runner
from app.station.jobs.kinds import KINDS
from app.station.jobs.queue import JobQueue
from app.station.jobs.time_left import TimeLeft
from app.station.missions import Missions
from app.store.models import Job, MissionStatus
from app.store.store import Store
from tests.station.helpers import eventually
from tests.station.scripted_jobs import SCRIPTED_KINDS


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A queue, to which a drone is flying while the file `flying` exists."""
    for name, kind in SCRIPTED_KINDS.items():
        monkeypatch.setitem(KINDS, name, kind)
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(tmp_path / "station.sqlite")))
        desk = SimpleNamespace(store=store, missions=Missions(store, tmp_path), flying=tmp_path / "flying")

        def reopen():
            desk.jobs = stack.enter_context(closing(JobQueue(store, desk.missions, tmp_path, desk.flying.exists)))

        desk.reopen = reopen
        reopen()
        yield desk


def submit(desk, kind="long", **params):
    mission = desk.missions.add("import", "Shed", {})
    if kind == "short":
        desk.missions.end(mission.id, MissionStatus.COMPLETE, None)
    return desk.jobs.submit(kind, mission, params), desk.missions.folder(mission)


def reaches(desk, job, status, stage=None):
    def look():
        now = desk.jobs.get(job.id)
        return now.status == status and stage in (None, now.stage) and now

    return eventually(look)


def processes(folder):
    """The keeper, the worker and the worker's child."""
    return [psutil.Process(int(pid)) for pid in (folder / "pids").read_text().split()]


def are_gone(found):
    for process in found:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def test_short_jobs_run_in_order_beside_an_import_and_a_cancelled_one_is_retried(desk):
    long, long_folder = submit(desk, waits=True)
    behind, _ = submit(desk)
    first, folder = submit(desk, "short", name="first")
    second = desk.jobs.submit("short", first.mission, {"name": "second", "result": {"file": "a.obj"}})
    assert reaches(desk, second, "done").result == {"file": "a.obj"}
    assert (folder / "runs").read_text().split() == ["first", "second"]
    assert reaches(desk, long, "running", "Waiting").share == 0.5
    assert desk.jobs.get(behind.id).status == "queued"
    tree = processes(long_folder)
    assert tree[1].nice() == tree[2].nice() > psutil.Process().nice()

    assert desk.jobs.cancel(long.id).mission.status == "failed"
    eventually(lambda: are_gone(tree))
    with pytest.raises(Conflict):
        desk.jobs.cancel(long.id)
    (long_folder / "go").touch()
    assert desk.jobs.retry(long.id).mission.status == "running"
    assert reaches(desk, long, "done").mission.status == "complete"
    assert desk.jobs.get(behind.id).status == "done"


def test_a_flight_stops_every_process_of_a_job_until_the_landing(desk):
    job, folder = submit(desk, waits=True)
    reaches(desk, job, "running", "Waiting")
    working = processes(folder)[1:]
    desk.flying.touch()
    later, later_folder = submit(desk, "short")
    eventually(lambda: all(process.status() == psutil.STATUS_STOPPED for process in working))
    assert "after the landing" in reaches(desk, later, "paused").reason
    assert (desk.jobs.get(job.id).status, later_folder.exists()) == ("paused", False)

    (folder / "go").touch()
    desk.flying.unlink()
    reaches(desk, job, "done")
    reaches(desk, later, "done")
    assert (folder / "runs").read_text() == "run\n"
    eventually(lambda: are_gone(working))


def test_a_job_does_not_read_a_mission_whose_results_are_being_made_again(desk):
    job, folder = submit(desk, "short", waits=True)
    reaches(desk, job, "running", "Waiting")
    tree = processes(folder)
    desk.missions.reopen(job.mission_id)
    eventually(lambda: are_gone(tree), timeout_s=20)
    assert reaches(desk, job, "queued").deaths == 0

    (folder / "go").touch()
    desk.missions.end(job.mission_id, MissionStatus.COMPLETE, None)
    reaches(desk, job, "done")
    assert (folder / "runs").read_text().split() == ["run", "run"]


def test_a_killed_station_leaves_no_suspended_worker_and_the_next_one_goes_on(desk, tmp_path):
    job, folder = submit(desk, waits=True)
    reaches(desk, job, "running", "Waiting")
    tree = processes(folder)
    desk.jobs.close()
    eventually(lambda: are_gone(tree))
    assert (desk.jobs.get(job.id).status, desk.jobs.get(job.id).deaths) == ("queued", 0)

    with subprocess.Popen([sys.executable, "-m", "tests.station.scripted_jobs", tmp_path]) as station:
        try:
            reaches(desk, job, "running", "Waiting")
            tree = processes(folder)
            desk.flying.touch()
            eventually(lambda: tree[2].status() == psutil.STATUS_STOPPED)
        finally:
            station.kill()
    eventually(lambda: are_gone(tree))
    desk.flying.unlink()
    (folder / "go").touch()
    desk.reopen()
    assert reaches(desk, job, "done").mission.status == "complete"


def test_a_worker_does_not_outlive_a_killed_keeper_or_its_mission(desk):
    job, folder = submit(desk, waits=True)
    reaches(desk, job, "running", "Waiting")
    tree = processes(folder)
    tree[0].kill()
    eventually(lambda: are_gone(tree) and desk.jobs.get(job.id).deaths == 1)
    eventually(lambda: str(tree[1].pid) not in (pids := (folder / "pids").read_text().split()) and pids)

    tree = processes(folder)
    desk.jobs.delete_mission(job.mission_id)
    eventually(lambda: are_gone(tree))
    assert not folder.exists()
    assert desk.jobs.newest() == desk.missions.newest() == []


@pytest.mark.parametrize(
    ("params", "runs", "cause"),
    [
        ({"dies": True}, 3, "cut short 3 times, the last time because its process ended with status 9"),
        ({"refuses": True}, 1, "Cannot write in map: full. Check the disk, then retry."),
        ({"result": {"status": "complete", "reason": "\ud800"}}, 1, "cannot be stored"),
    ],
)
def test_a_job_that_cannot_succeed_fails_with_its_cause(desk, params, runs, cause):
    job, folder = submit(desk, **params)
    failed = reaches(desk, job, "failed")
    assert cause in failed.reason
    assert (failed.mission.status, failed.mission.reason) == ("failed", failed.reason)
    assert len((folder / "runs").read_text().split()) == runs


def test_a_silent_job_is_stopped(desk, monkeypatch):
    monkeypatch.setattr(job_runner, "LONGEST_SILENCE_S", 0.01)
    assert "no progress" in reaches(desk, submit(desk, waits=True)[0], "failed").reason


def test_old_jobs_are_pruned_but_for_an_import_that_can_be_retried(desk):
    desk.flying.touch()
    kept, pruned = (desk.jobs.cancel(submit(desk, kind)[0].id) for kind in ("long", "short"))
    with desk.store.sessions.begin() as session:
        for job in (kept, pruned):
            session.get_one(Job, job.id).ended_at -= timedelta(days=8)
    desk.jobs.close()
    desk.reopen()
    assert desk.jobs.get(kept.id).status == "cancelled"
    with pytest.raises(NotFound):
        desk.jobs.get(pruned.id)


def test_the_time_left_is_of_the_whole_job_also_when_it_was_resumed():
    left, now_s = TimeLeft(), 0.0
    whole = WholeJob({"Tracking": 50, "Depth": 20, "Surface": 30}, lambda progress: left.note(now_s, progress.share))
    whole(JobProgress("Depth", 0.0))
    assert left.at(now_s) is None
    now_s = 20.0  # A computer of half the speed.
    whole(JobProgress("Depth", 0.5))
    assert (left.at(20.0), left.at(70.0), left.at(101.0)) == (pytest.approx(80), pytest.approx(30), None)
