"""A Go to through the API and the socket, with the scripted flight."""

import numpy as np
import pytest
import shapely
from click.testing import CliRunner

from app.cli.commands import goto
from app.formats.report.report_file import Report
from app.formats.sites.plan_file import PlanSettings
from app.messages import Cell, FloorPlan, NetworkView, RouteAhead
from app.station.flights.scene import Lane
from app.station.jobs.restore import restore_job
from app.station.plans.goto_request import GotoRequest
from app.station.plans.kinds import FLIGHT_KINDS
from app.web.rest.schemas.plans import Draft
from tests.station.helpers import LATE_DRONE, TAKEOFF, add_mission, eventually, feature, shown
from tests.web.test_live import Viewer

GOTO = {"kind": "goto", "drone": "sim:l-corridor", "goal_m": [16, -5, 1.2]}


def bounds(**boxes_m):
    areas = [
        feature("Polygon", [TAKEOFF.to_earth(np.array(shapely.box(*box_m).exterior.coords)).tolist()], role=role)
        for role, box_m in zip(("fence", "no-fly"), (boxes_m.get("fence"), boxes_m.get("zone")), strict=True)
        if box_m
    ]
    point = feature("Point", [TAKEOFF.longitude_deg, TAKEOFF.latitude_deg], heading=TAKEOFF.heading_deg)
    return {"type": "FeatureCollection", "features": [*areas, point]}


def check(site, **changes):
    return site.api.post(f"{site.v1}/plans/check", json=GOTO | changes).json()


def start(site, **changes):
    return site.post_mission(**GOTO | {"region": None} | changes)


def test_a_go_to_is_laid_out_as_it_is_flown_and_saved(site, tmp_path, monkeypatch):
    plan = check(site, detour_m=4)["plan"]
    assert shapely.Polygon(plan["fence_m"]).bounds == pytest.approx((-4, -9, 20, 4), abs=0.05)
    assert plan["estimate"]["distance_m"] == pytest.approx(np.hypot(16, 5))
    assert "ring_m" not in plan and "batteries" not in plan["estimate"]

    drawn = {"region": bounds(fence=(-4, -12, 22, 9), zone=(6, -5, 9, 1)), "search": "rrt", "ceiling_m": 3}
    round_zone = check(site, **drawn)["plan"]
    assert not shapely.LineString(round_zone["route_m"]).intersects(shapely.box(6, -5, 9, 1))
    assert round_zone["estimate"]["minutes"] > plan["estimate"]["minutes"]

    saved = site.api.post(f"{site.v1}/plans", json={"name": "Hall", "plan": GOTO | drawn}).json()
    read = site.api.post(f"{site.v1}/regions", site.api.get(f"{site.v1}/plans/{saved['id']}/file").content).json()
    assert check(site, region=read["region"], **read["plan"])["plan"]["goal_m"] == GOTO["goal_m"]

    jobs = []
    monkeypatch.setattr(goto, "goto", lambda job, *_: jobs.append(job) or Report("complete"))
    for changes in (drawn, {"sensing": "rig", "goal_m": [-6, 0, 2]}):
        options = GotoRequest.from_body(GOTO | changes, site.station.settings).write_options(tmp_path)
        CliRunner().invoke(goto.command, [*options, "--yes", f"--out={tmp_path / 'out'}"], catch_exceptions=False)
    camera, rig = jobs
    assert (camera.search, camera.takeoff, camera.plan.ceiling_m) == ("rrt", TAKEOFF, 3)
    assert camera.plan.zones_m.bounds == pytest.approx((6, -5, 9, 1), abs=0.001)
    assert (rig.sensing, rig.takeoff, rig.plan.goal_m) == ("rig", None, (-6, 0, 2))

    for scene in site.api.get(f"{site.v1}/station").json()["scenes"]:
        for goal_m in scene.get("goals_m", ()):
            assert check(site, goal_m=goal_m, sensing=scene["sensing"])["fault"] is None
            assert np.hypot(*goal_m[:2]) < 0.8 * scene["top_view_reach_m"]


def test_a_bad_go_to_names_its_cause_and_starts_nothing(site):
    for changes, cause in [
        ({"goal_m": None}, "There is no goal"),
        ({"goal_m": [1, 2]}, "three numbers"),
        ({"goal_m": [1e308, 1e308, 1]}, "m away"),
        ({"goal_m": [95, 0, 1.2]}, "battery"),
        ({"goal_m": [8, 0, 7]}, "ceiling"),
        ({"detour_m": -1e300}, "detour"),
        ({"region": bounds(fence=(-4, -4, 9, 4))}, "outside the fence"),
        ({"region": bounds(zone=(14, -7, 18, -3))}, "no-fly zone"),
        ({"sensing": "lidar"}, "sensing: Must be one of"),
        ({"sensing": "rig", "search": "rrt"}, "searches no path"),
        ({"drone": "sim:barn"}, "no scene"),
        ({"standoff_m": 3}, "standoff_m: This is for the `kind` scan"),
        ({"kind": "scan"}, "goal_m: This is for the `kind` goto"),
        ({"checklist_confirmed": False}, "checklist"),
    ]:
        refusal = start(site, **changes)
        assert (refusal.status_code, cause in refusal.json()["message"]) == (422, True), refusal.text
    assert site.api.get(f"{site.v1}/missions").json()["items"] == []
    place = check(site, region=bounds(fence=(-4, -4, 9, 4)))["fault"]["place"]
    assert TAKEOFF.to_mission(np.array([place]))[0] == pytest.approx([16, -5], abs=0.01)


def test_a_go_to_is_landed_flown_again_mapped_and_archived(site, tmp_path):
    started = start(site).json()
    assert (started["kind"], started["name"]) == ("goto", "Go to")
    url = f"{site.v1}/missions/{started['id']}"
    assert site.post_mission().status_code == 409

    def fly(*orders):
        eventually(lambda: (status := site.station.flights.latest.scene.status) and status.position_m[0] == 16)
        for order in orders:
            site.api.post(f"{url}/orders", json={"order": order}).raise_for_status()
        eventually(site.station.flights.latest.over.is_set)
        return site.api.get(url).json()

    landed = fly("land")
    assert (landed["status"], landed["reason"], landed["resumable"]) == ("partial", "The operator asked", True)
    assert site.api.get(f"{url}/map").json()["path_m"][-1] == [16, 0, 1.2]
    site.api.post(f"{url}/resume", json={"checklist_confirmed": True}).raise_for_status()
    arrived = fly("hold", "resume")
    assert (arrived["status"], arrived["starts"], arrived["resumable"]) == ("complete", 2, False)

    mapped = site.api.get(f"{url}/map").json()
    [live] = shown(site.station, FloorPlan, Lane.MAP)
    assert [list(map(int, row)) for row in mapped["floor_plan"]["rows"]] == live.cells.tolist()
    assert (mapped["path_m"][-1], mapped["key_points"][0]["kind"]) == (GOTO["goal_m"], "turn")

    (tmp_path / "a.zip").write_bytes(site.api.get(f"{url}/archive").content)
    row = restore_job(tmp_path / "restored", {"archive": tmp_path / "a.zip"}, lambda _: None)
    assert (row["kind"], row["request"]) == ("goto", arrived["request"])
    imported = add_mission(site.station, tmp_path / "restored", "import")  # As a command's archive arrives.
    assert site.api.get(f"{site.v1}/missions/{imported.id}/map").json() == mapped


def test_a_late_viewer_gets_only_the_newest_of_each_part(site):
    start(site, drone=LATE_DRONE)
    assert site.api.get(f"{site.v1}/missions/1/map").status_code == 204
    scene = site.station.flights.latest.scene
    for count in (1, 2, 3):
        scene.show(FloorPlan((0.0, 0.0), 0.1, np.full((count, 2), Cell.OCCUPIED, np.uint8)))
        scene.show(RouteAhead(np.ones((count, 3), "f4"), free=np.int64(count)))
        for name in ("front", "back"):
            scene.show(NetworkView(name, bytes([count]), "Free"))
    viewer = Viewer(site, reading=True)
    eventually(lambda: all(viewer.batches[lane] for lane in (Lane.STATE, Lane.MAP, Lane.VIEWS)))
    viewer.client.disconnect()
    assert (viewer.values("floor_plan", "shape"), viewer.binaries("floor_plan", "cells")) == ([[3, 2]], [b"\2" * 6])
    assert (viewer.values("view", "name"), viewer.binaries("view", "jpeg")) == (["front", "back"], [b"\3"] * 2)
    assert viewer.values("route", "free") == [3]


def test_the_api_a_request_and_a_plan_file_have_the_same_fields():
    asked, filed = {*Draft().fields}, {*PlanSettings.model_fields}
    kept = {name for kind in FLIGHT_KINDS.values() for name in kind.stored_names()}
    assert asked ^ kept == {"kind", "name", "detail_mm", "drone_count"}  # The row's own, or said by another field.
    assert asked ^ filed == {"region", "manual", "tracker", "depth", "buildings_from"}  # The file itself, or not saved.
