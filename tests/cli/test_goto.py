import io
import json
import sys

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from app.cli.commands import goto
from app.cli.main import main
from app.cli.options.goal_text import parse_goal
from app.errors import BadInput
from app.formats.report.report_file import Report
from app.geometry.geodesy import Takeoff
from app.geometry.goto_plan import GotoPlan, Sensing
from app.missions.goto.check import check_goto, check_sensing

TAKEOFF = Takeoff(100, 14, 30)


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def box(role, *corners_m):
    ring = TAKEOFF.to_earth(shapely.get_coordinates(shapely.box(*corners_m))).tolist()
    return feature("Polygon", [ring], **({"role": role} if role else {}))


FENCE = box("fence", -4, -5, 14, 5)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Gives the exit status, what was said, and the lines on stderr. Nobody confirms the checklist."""

    def run(*arguments, areas=None, **members):
        if areas is not None:
            features = [feature("Point", [100, 14], heading=30), *areas]
            region = tmp_path / "region.geojson"
            region.write_text(json.dumps({"type": "FeatureCollection", "features": features, **members}))
            arguments += (f"--region={region}",)
        fixed = ["meshpilot", "goto", f"--out={tmp_path / 'out'}", "--drone=sim:shed"]
        monkeypatch.setattr(sys, "argv", [*fixed, *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
        status, said = main(), capsys.readouterr()
        return status, said.out, said.err.splitlines()

    return run


@pytest.fixture
def jobs(monkeypatch):
    jobs = []
    monkeypatch.setattr(goto, "goto", lambda job, *_: jobs.append(job) or Report("complete"))
    return jobs


@pytest.mark.parametrize(
    "typed",
    [
        ["--to", "-8.5,-2,1.2"],
        ["--to", "-8.5,", "-2,", "1.2"],
        ["--to=-8,5", "-2", "1,2"],
        ["--to", "-8,5; -2; 1,2"],
        ["--to", " (-8.5 , \N{MINUS SIGN}2 , 1.2) "],
        ["--to", "-8.5 m, -2 m, 1.2m"],
        ["--to", "-8.5,-2, 1.2"],
    ],
)
def test_the_goal_is_read_as_people_type_it(run, jobs, typed):
    assert run(*typed, "--seed", "3")[0] == 0 and (jobs[0].plan.goal_m, jobs[0].seed) == ((-8.5, -2, 1.2), 3)


@given(st.text("0123456789.,; -+einaf_()", max_size=14))
def test_any_text_is_a_finite_goal_or_bad_input(text):
    try:
        goal_m = parse_goal(text)
    except BadInput as error:
        assert "X,Y,Z" in str(error)
    else:
        assert np.isfinite(goal_m).all() and parse_goal(",".join(map(repr, goal_m))) == goal_m


@pytest.mark.parametrize(
    ("arguments", "areas", "words"),
    [
        ("--drone=sim:l-corridor", None, "--to 16,-5,1.2"),
        ("--to=nan,0,1", None, "X,Y,Z"),
        ("--to=8,0", None, "X,Y,Z"),
        ("--to=8,5,0,1,2", None, "decimals with a point"),
        ("--to=8,0,0", None, "no lower than"),
        ("--to=8,0,3 --ceiling=3", None, "raise the ceiling"),
        ("--to=8,0,1 --ceiling=nan", None, "ceiling"),
        ("--to=8,0,1 --detour=nan", None, "detour"),
        ("--to=1e99,0,1", None, "Wi-Fi"),
        ("--to=95,0,1", None, "nearer goal"),
        ("--to=30,0,1 --battery=45", None, "Charge it"),
        ("--to=8,0,1 --sensing=rig --search=rrt", None, "--search"),
        ("--to=8,0,1 --depth-weights=missing.safetensors", None, "missing.safetensors"),
        ("--to=8,0,1 --drone=sim:nowhere", None, "no scene"),
        ("--to=20,0,1", [FENCE], "outside the fence"),
        ("--to=13.5,0,1", [FENCE], "0.5 m from the fence"),
        ("--to=8,0,1", [box("no-fly", 7, -1, 9, 1)], "in a no-fly zone"),
        ("--to=8,0,1", [box("no-fly", 8.5, -1, 9, 1)], "0.5 m from a no-fly zone"),
        ("--to=10,0,1", [FENCE, box("no-fly", 5, -4, 6, 4)], "cut off"),
        ("--to=10,0,1", [box("no-fly", 5, -9, 6, 9)], "Allow a detour"),
        ("--to=10,0,1", [box("no-fly", -1, -1, 1, 1)], "take-off point is in"),
        ("--to=10,0,1", [box(None, -4, -5, 14, 5)], "no role"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, tmp_path, arguments, areas, words):
    status, _, (line,) = run(*arguments.split(), "--yes", areas=areas)
    assert status == 2 and words in line and not (tmp_path / "out").exists()


def test_a_rig_is_refused_on_any_drone_but_a_simulated_one():
    check_sensing("tello://127.0.0.1:9", Sensing.RIG)
    with pytest.raises(BadInput, match="real Tello has one camera"):
        check_sensing("tello://tello.invalid", Sensing.RIG)


def test_the_estimate_goes_round_a_zone():
    expected = check_goto(GotoPlan((10, 0, 1.2), no_fly_m=(shapely.box(4, -3, 6, 3),)), Sensing.CAMERA)
    assert 13 < expected.length_m < 15 and shapely.LineString(expected.way_m).distance(expected.plan.zones_m) > 1


@pytest.mark.parametrize(("ahead_m", "outlook"), [(26, ""), (40, "detour"), (55, "not arrive")])
def test_a_goal_from_which_the_pilot_would_turn_back_is_warned_of(ahead_m, outlook):
    expected = check_goto(GotoPlan((ahead_m, 0, 1.2)), Sensing.CAMERA)
    warning = "".join(line for line in expected.warnings if "turns back after about 46 m" in line)
    assert outlook in warning and bool(warning) == bool(outlook)


def test_a_plan_gives_the_bounds_and_what_the_options_leave_out(run, jobs):
    stored = {"version": 1, "goal_m": [10, 1, 2], "search": "rrt", "ceiling_m": 4}
    status, said, _ = run("--ceiling=5", areas=[FENCE, box("target", 5, -1, 7, 1)], meshpilot=stored)
    (job,) = jobs
    assert status == 0 and "target plays no part" in said
    assert (job.plan.goal_m, job.search, job.plan.ceiling_m, job.takeoff) == ((10, 1, 2), "rrt", 5, TAKEOFF)
    assert job.plan.fence_m.bounds == pytest.approx((-4, -5, 14, 5), abs=0.01)


def test_the_hint_the_estimate_and_the_checklist_come_before_anything_flies(run, tmp_path):
    status, said, (line,) = run("--drone=sim:shelter", "--to=8,-2,1.2")
    assert said.index("--sensing rig") < said.index("2 m to the right") < said.index("does not come back")
    assert status == 1 and "not confirmed" in line and not (tmp_path / "out" / "record").exists()
