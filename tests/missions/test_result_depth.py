import logging
import os
from contextlib import chdir, closing
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client

from app.errors import BadInput, MeshpilotError
from app.missions.back_ends.choice import choose
from app.missions.results.depth import ResultDepth
from app.runtime import cluster as clusters
from app.runtime.cluster import open_cluster
from benchmarks.local_cluster import LocalCluster
from tests.depth.scenes import Scene, ring

OURS = "tests.missions.plug_ins"


@pytest.fixture(scope="module")
def keyframes(tmp_path_factory):
    """Their paths are relative, so that a worker, which runs in another folder, could not read them."""
    with chdir(tmp_path_factory.mktemp("pictures")):
        yield Scene().film(Path(), ring(8, turn_rad=1.6))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(LocalCluster(tmp_path_factory.mktemp("cluster"))) as started:
        started.add_worker(), started.add_worker()
        with Client(started.address) as client:
            client.wait_for_workers(2, timeout=120)
        yield started


def test_a_job_that_resumes_from_shrunken_maps_still_says_so(tmp_path, keyframes):
    for _ in ("measures", "resumes"):
        depth = ResultDepth(choose(depth=f"{OURS}:CrampedWall"), "live")
        assert depth.warnings == ()
        depth.measure(keyframes[:3], tmp_path, id)
        (warning,) = depth.warnings
        assert "Memory ran out" in warning


def test_the_documented_commands_listen_on_loopback_alone(cluster):
    sockets = [each for process in cluster.processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_users_weights_travel_and_their_warnings_come_back(tmp_path, keyframes, cluster):
    Path("wall.txt").write_text("4.5")
    chosen = choose(depth=f"{OURS}:CrampedWall", depth_weights=Path("wall.txt"), scheduler=cluster.address)
    depth = ResultDepth(chosen, "live")
    depth.measure(keyframes[:3], tmp_path, id)
    assert {float(np.load(path).max()) for path in tmp_path.glob("*-raw.npy")} == {4.5}
    assert "Memory ran out" in depth.warnings[0]


def test_a_tasks_own_error_comes_back_as_it_was(cluster):
    with open_cluster(cluster.address) as task_map, pytest.raises(ValueError, match="two"):
        list(task_map(int, ["1", "two"]))


def test_a_worker_of_another_version_that_joins_after_the_check_does_no_work(cluster, monkeypatch):
    with open_cluster(cluster.address) as task_map, pytest.raises(MeshpilotError, match="does not have meshpilot 99"):
        monkeypatch.setattr(clusters, "version", lambda _: "99")
        list(task_map(abs, [1]))


def test_a_scheduler_without_meshpilot_is_refused(cluster, monkeypatch):
    scheduler_pid = cluster.scheduler.pid
    monkeypatch.setattr(clusters, "version", lambda name: version("absent" if os.getpid() == scheduler_pid else name))
    with pytest.raises(BadInput, match="scheduler does not have meshpilot"):
        choose(scheduler=cluster.address)


def test_a_worker_killed_midway_changes_nothing(tmp_path, keyframes, cluster):
    doomed = cluster.processes[1]
    remote = ResultDepth(choose(scheduler=cluster.address), "live").measure(
        keyframes, tmp_path / "remote", lambda _: doomed.poll() is None and doomed.kill()
    )
    local = ResultDepth(choose(), "live").measure(keyframes, tmp_path / "local", id)
    assert doomed.poll() is not None and list(remote) == list(local) == list(keyframes)
    for keyframe in keyframes:
        assert (local[keyframe].depth > 0).mean() > 0.1
        assert np.array_equal(remote[keyframe].depth, local[keyframe].depth)


def test_with_its_last_worker_gone_a_job_ends_and_says_why(cluster, monkeypatch):
    monkeypatch.setattr(clusters, "_NO_WORKER_S", 0.5)
    monkeypatch.setattr(clusters, "_LOOK_EVERY_S", 0.2)
    with pytest.raises(MeshpilotError, match="has no worker"), open_cluster(cluster.address) as task_map:
        for count in task_map(abs, range(50)):
            if count == 0:
                cluster.processes[2].kill()


def test_with_its_scheduler_gone_a_job_says_why_and_logs_no_traceback(cluster, caplog, monkeypatch):
    for name in ("distributed", "distributed.client"):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [caplog.handler])
    cluster.add_worker()
    with pytest.raises(MeshpilotError, match="stopped answering"), open_cluster(cluster.address) as task_map:
        for count in task_map(abs, range(50)):
            if count == 0:
                cluster.scheduler.kill()
    assert not [each for each in caplog.records if each.name.startswith("distributed")]


@pytest.mark.parametrize("address", ["", "nowhere", "http://127.0.0.1:1", "127.0.0.1:99999"])
def test_a_wrong_address_is_refused_before_any_work(address):
    with pytest.raises(BadInput, match="Dask scheduler"):
        choose(scheduler=address)
