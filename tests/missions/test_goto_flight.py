"""One short Go to with video, through every real stage."""

import math
from contextlib import closing, nullcontext

import numpy as np

from app.cli.console.flight import GotoConsole
from app.formats.mission.journey import Journey
from app.formats.mission.result_files import read_mesh, read_poses
from app.geometry.goto_plan import ARRIVED_M, GotoPlan
from app.messages import Cell
from app.missions.goto.job import GotoJob
from app.missions.goto.run import goto
from app.sim.links.stepped import SteppedTello
from app.sim.options import SimOptions

GOAL_M = (1.2, 0.0, 1.8)


def test_one_camera_lands_below_its_goal_and_leaves_a_map_of_the_way(tmp_path, capsys):
    job = GotoJob("sim:yard", GotoPlan(GOAL_M, detour_m=2.5), stepped=True)
    tello = SteppedTello("yard", 0, options=SimOptions(fps=5))
    with closing(GotoConsole(True, job.plan, job.sensing)) as console:
        report = goto(job, tmp_path, lambda _: nullcontext(tello), console)

    landed_m = tello.truth.track[-1][1:4]
    assert math.dist(landed_m[:2], GOAL_M[:2]) < ARRIVED_M and not tello.truth.collided
    assert math.dist(landed_m[:2], report.goto.landed_m[:2]) < 0.3 and 0.8 < report.goto.flown_m < 2.5
    assert report.warnings == () and "m away  travelling" in capsys.readouterr().out
    assert len(read_poses(tmp_path / "poses.txt")) == report.frames_placed > 0.9 * report.frames
    assert abs(np.percentile(read_mesh(tmp_path / "mesh.glb")[0].vertices[:, 2], 20)) < 0.2  # The ground.
    assert Cell.FREE in Journey.load(tmp_path).floor_plan.message().cells
