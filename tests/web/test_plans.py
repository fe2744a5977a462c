import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from click.testing import CliRunner

from app.cli.commands import scan
from app.formats.report.report_file import Report
from app.settings import Settings
from app.station.plans.scan_request import ScanRequest
from app.station.station import Station
from app.web.factory import create_app
from tests.formats.sites import POINT, area, box, collection, plan_with
from tests.station.helpers import TAKEOFF, region_geojson

POND = area(box(5, 3.5, 7, 5.5), role="no-fly", name="Pond")
GARDEN = area(box(-4, -9, 15, 9), role="fence")
BOW_TIE_M = [(4, 6), (8, 10), (8, 6), (4, 10)]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    station = Station(Settings(data_dir=tmp_path_factory.mktemp("plans")))
    client = create_app(station).test_client()

    def call(method, path, **options):
        return client.open(
            f"/api/v1/{path}", method=method, headers={"Authorization": f"Bearer {station.token}"}, **options
        )

    def check(**body):
        answer = call("POST", "plans/check", json=body)
        assert answer.status_code == 200, answer.text
        return answer.json

    yield SimpleNamespace(call=call, check=check)
    station.close()


def job_of(monkeypatch, *options):
    jobs = []
    monkeypatch.setattr(scan, "scan", lambda job, *_: jobs.append(job) or Report("complete"))
    monkeypatch.setattr("app.cli.options.flight.ChosenDrone.check", lambda _: None)
    CliRunner().invoke(scan.command, ["--drone=sim:shed", "--out=unused", *options], catch_exceptions=False)
    return jobs[0]


def test_a_plan_comes_back_in_metres(api):
    plan = api.check(region=region_geojson(), standoff_m=2)["plan"]
    assert plan["takeoff"] == {"longitude_deg": 100, "latitude_deg": 14, "heading_deg": 30}
    assert (plan["on_earth"], plan["fence_drawn"], plan["no_fly_m"], plan["cut_m"]) == (True, False, [], [])
    assert plan["size_m"] == pytest.approx([4, 3], abs=0.001)
    assert plan["lap_m"] == pytest.approx(14 + 4 * math.pi, abs=0.05)
    assert plan["route_m"][0] == plan["route_m"][-1] == [0, 0, 0]
    assert max(x for x, _, _ in plan["route_m"]) == pytest.approx(10, abs=0.01)
    assert plan["estimate"]["detail_mm"] == pytest.approx(2.2, abs=0.05)
    assert "presumes a target 2.5 m tall" in plan["estimate"]["notes"][0]


def test_a_zone_on_the_ring_is_a_warning_and_the_route_goes_round_it(api):
    free, cut = (api.check(region=plan_with(*more), ceiling_m=4)["plan"] for more in ((), (POND, GARDEN)))
    [warning] = cut["estimate"]["warnings"]
    assert "A no-fly zone cuts" in warning and "left side" in warning and "goes round" in warning
    assert shapely.LineString(cut["route_m"]).distance(shapely.Polygon(cut["no_fly_m"][0])) > 1
    assert cut["estimate"]["minutes"] > free["estimate"]["minutes"]
    assert cut["estimate"]["detail_mm"] > free["estimate"]["detail_mm"]
    assert (cut["ceiling_m"], cut["fence_drawn"], len(cut["cut_m"])) == (4, True, 1)


@pytest.mark.parametrize(
    ("features", "cause", "place_m", "within_m"),
    [
        ([area(BOW_TIE_M, role="no-fly", name="Pond")], "zone (Pond) crosses itself", (6, 8), 0.01),
        ([area(BOW_TIE_M, role="fence")], "fence crosses itself", (6, 8), 0.01),
        ([area(box(1, -9, 15, 9), role="fence")], "take-off point is outside the fence", (0, 0), 0.01),
        ([area(box(900, -9, 915, 9), role="fence")], "take-off point is outside the fence", (0, 0), 0.01),
        ([area(box(-1.2, -9, 15, 9), role="fence")], "1.2 m from the fence", (-1.2, 0), 0.01),
        ([area(box(-9000, -9000, 9000, 9000), role="no-fly")], "take-off point is in a no-fly zone", (0, 0), 0.01),
        ([area(box(-1, 1.5, 1, 3), role="no-fly")], "1.5 m from a no-fly zone", (0, 1.5), 0.01),
        ([area(box(-4, -9, 4.5, 9), role="fence")], "target is outside the fence", (6, 0), 0.5),
        ([area(box(2.1, -30, 2.2, 30), role="no-fly")], "cannot be reached", (2.1, 0), 9),
        ([area(box(-3, -3, 9, 3), role="fence")], "no room to fly", (1, 0), 0.2),
        ([area(box(9, 9, 11, 11), name="Bed")], "polygon (Bed) has no role", (10, 10), 0.01),
        ([GARDEN, GARDEN], "2 fences", (5.5, 0), 0.01),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_plan_is_refused_with_its_place(api, features, cause, place_m, within_m):
    answer = api.check(region=plan_with(*features))
    assert answer["plan"] is None and cause in answer["fault"]["message"], answer
    assert math.dist(TAKEOFF.to_mission(np.array([answer["fault"]["place"]]))[0], place_m) < within_m
    body = {"drone": "sim:shed", "region": plan_with(*features), "checklist_confirmed": True}
    refusal = api.call("POST", "missions", json=body)
    assert (refusal.status_code, refusal.json["detail"]["place"]) == (422, answer["fault"]["place"])


def test_numbers_out_of_range_are_faults_without_a_place(api):
    circle = {"ahead_m": 6, "radius_m": 2}
    for body, cause in [
        ({}, "no target"),
        ({"target": circle, "ceiling_m": 31}, "ceiling of 31 m"),
        ({"target": circle, "standoff_m": -1e300}, "stand-off"),
        ({"target": circle, "region": region_geojson()}, "one target"),
        ({"target": circle | {"radius_m": -1}}, "too small"),
        ({"target": circle | {"ahead_m": 1e308, "left_m": 1e308, "radius_m": 1e308}}, "limit is 100 m"),
    ]:
        fault = api.check(**body)["fault"]
        assert cause in fault["message"] and fault["place"] is None


def test_a_plan_with_no_map_or_on_the_bare_grid_has_no_place_on_the_earth(api, monkeypatch, tmp_path):
    for body in ({"target": {"ahead_m": 6, "left_m": 0, "radius_m": 2.5}}, {"drone": "sim:shed"}):
        assert api.check(**body)["plan"]["on_earth"] is False
        request = ScanRequest.from_body(body | {"drone": "sim:shed", "ceiling_m": 4, "manual": True}, Settings())
        job = job_of(monkeypatch, *request.write_options(tmp_path))
        assert (job.takeoff, job.plan.ceiling_m, job.manual) == (None, 4, True)
        assert job.plan.region_m.bounds == pytest.approx((3.5, -2.5, 8.5, 2.5))


def test_a_plan_goes_from_the_desk_to_the_field(api, monkeypatch, tmp_path):
    draft = api.call("POST", "plans", json={"name": "Unfinished", "plan": {"region": collection(POND)}}).json
    plan = {"drone": "sim:shed", "region": plan_with(POND, GARDEN), "detail_mm": 2.5, "ceiling_m": 4.5}
    saved = api.call(
        "PUT", f"plans/{draft['id']}", json={"name": "Grand-mère/塔", "plan": plan, "basemap": "grid"}
    ).json
    assert api.call("GET", f"plans/{draft['id']}").json == saved
    assert (saved["plan"]["region"], saved["basemap"]) == (plan["region"], "grid")

    file = api.call("GET", f"plans/{draft['id']}/file")
    read = api.call("POST", "regions?name=no-fly.geojson", data=file.data).json
    assert (read["name"], read["warnings"]) == ("Grand-mère/塔", [])
    again, first = api.check(region=read["region"], **read["plan"])["plan"], api.check(**plan)["plan"]
    assert again["estimate"]["minutes"] == pytest.approx(first["estimate"]["minutes"], abs=0.02)

    (tmp_path / "plan.geojson").write_bytes(file.data)
    job = job_of(monkeypatch, f"--region={tmp_path / 'plan.geojson'}", "--height=2")
    assert (job.takeoff, job.plan.standoff_m, job.plan.ceiling_m, job.plan.height_m) == (TAKEOFF, 2.3, 4.5, 2)
    assert job.plan.zones_m.bounds == pytest.approx((5, 3.5, 7, 5.5), abs=0.001)
    assert job.plan.drawn_fence_m.bounds == pytest.approx((-4, -9, 15, 9), abs=0.001)
    for other in (plan_with(POND), plan_with(GARDEN)):
        (tmp_path / "plan.geojson").write_text(json.dumps(file.json | other))
        assert job_of(monkeypatch, f"--region={tmp_path / 'plan.geojson'}", "--height=2").identity != job.identity

    newer = api.call("POST", "plans", json={"name": "Empty", "plan": {}}).json
    page = api.call("GET", "plans?limit=1").json
    assert (page["items"], api.call("GET", f"plans?before={page['next']}").json["items"]) == ([newer], [saved])
    assert api.call("POST", "regions", data=api.call("GET", f"plans/{newer['id']}/file").data).json["name"] == "Empty"
    assert api.call("DELETE", f"plans/{draft['id']}").status_code == 204
    assert api.call("GET", f"plans/{draft['id']}").status_code == 404


def test_other_programs_files_are_read_and_the_check_says_what_is_wrong(api, shared_data):
    def read(name):
        return api.call("POST", f"regions?name={name}", data=(shared_data("mission_files") / name).read_bytes())

    zones = read("no_fly_regions.kmz").json["region"]["features"]
    assert [zone["properties"]["role"] for zone in zones] == ["no-fly"] * 293
    assert zones[0]["geometry"]["coordinates"][0][0] == pytest.approx([31.12765186991964, 30.17527777738107], abs=1e-9)
    plan = api.check(region=plan_with(*zones))["plan"]
    assert plan["route_m"] == api.check(region=plan_with())["plan"]["route_m"]
    assert "293 of 293" in plan["estimate"]["notes"][-1]

    for name, corners in {"polygon.kml": [5], "polygon_with_hole.kml": [5, 5], "freetown_area.geojson": [5]}.items():
        [polygon] = read(name).json["region"]["features"]
        rings = polygon["geometry"]["coordinates"]
        assert (list(map(len, rings)), polygon["properties"]["role"]) == (corners, None)
        takeoff = POINT | {"geometry": {"type": "Point", "coordinates": rings[0][0]}}
        assert "no role" in api.check(region=collection(polygon, takeoff))["fault"]["message"]
        polygon["properties"]["role"] = "target"
        assert "limit is 100 m" in api.check(region=collection(polygon, takeoff))["fault"]["message"]

    for path in shared_data("mission_files").iterdir():
        if path.suffix in (".plan", ".waypoints", ".csv"):
            refusal = read(path.name)
            assert refusal.status_code == 422 and "waypoint" in refusal.json["message"], path.name


def test_a_zone_with_a_clearing_is_drawn_without_covering_it(api):
    plan = api.check(region=plan_with(area(box(-50, -50, 50, 50), box(-5, -9, 15, 9), role="no-fly")))["plan"]
    drawn_m = shapely.union_all([shapely.Polygon(outline) for outline in plan["no_fly_m"]])
    assert drawn_m.area == pytest.approx(100 * 100 - 20 * 18, abs=1)
