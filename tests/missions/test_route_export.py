import csv
import io
import json
import sys
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from pymavlink import mavwp
from pyproj import Geod
from shapely import LineString, Point, Polygon, box

from app.cli.main import main
from app.errors import BadInput
from app.formats.record.flight_record import Recorder
from app.formats.routes import ROUTES_FILE, RouteFormat, read_routes, write_routes
from app.geometry.geodesy import NOWHERE, Takeoff
from app.geometry.scan_plan import ScanPlan
from app.geometry.survey_plan import Route, SurveyPlan
from app.missions.export.routes import planned_route_file, scan_route_file, scan_route_files
from app.missions.scan.flown_scan import FlownScan
from app.planning.survey import Member, plan_routes

PLACE = Takeoff(151.2, -33.9, heading_deg=40.0)
ZONE_M = box(40, -30, 60, 70)
SURVEY = SurveyPlan(box(70, 0, 170, 75), 600, drawn_fence_m=box(-20, -20, 200, 100), no_fly_m=(ZONE_M,))
HOUSE = ScanPlan(box(20, -4, 32, 4), height_m=6.0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    members = [Member(drone, (0, y_m, 0), (0, y_m), 30 + y_m, 600) for drone, y_m in ((1, 0), (2, 8))]
    write_routes(folder / ROUTES_FILE, plan_routes(SURVEY, [], members), SURVEY, PLACE)
    return folder


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["meshpilot", "routes", *map(str, arguments)])
        return main(), "".join(capsys.readouterr())

    return run


def survey_route_file(folder, drone, route_format):
    stored = read_routes(folder / ROUTES_FILE)
    return planned_route_file(stored.routes[drone - 1], stored.plan, stored.takeoff, route_format)


def in_metres(lat_lon_heights, takeoff=PLACE):
    rows = np.array(lat_lon_heights, float)
    return np.column_stack([takeoff.to_mission(rows[:, 1::-1]), rows[:, 2:]])


def litchi_rows(content):
    return [{name: float(text) for name, text in row.items()} for row in csv.DictReader(io.StringIO(content.decode()))]


def litchi_points_m(content, takeoff=PLACE):
    return in_metres([list(row.values())[:3] for row in litchi_rows(content)], takeoff)


def items_of(file):
    return json.loads(file.content)["mission"]["items"]


def test_all_four_forms_hold_the_same_route_round_the_zone(folder, tmp_path):
    qgc, waypoints, litchi, kml = (survey_route_file(folder, 2, each) for each in RouteFormat)
    (path := tmp_path / waypoints.name).write_bytes(waypoints.content)
    loader = mavwp.MAVWPLoader()
    home, *loaded = (loader.wp(index) for index in range(loader.load(str(path))))
    assert [each.command for each in loaded] == [item["command"] for item in items_of(qgc)]
    assert (home.frame, loaded[0].command, loaded[-1].command) == (0, 22, 20)
    assert {each.frame for each in loaded if each.command in (16, 22)} == {3}
    assert [each.param1 for each in loaded if each.command in (205, 206)] == [-90, 10, 0]
    corners = ElementTree.fromstring(kml.content).find(".//{*}coordinates").text.split()

    planned_m = read_routes(folder / ROUTES_FILE).routes[1].points_m[1:-1]
    for points_m in (
        in_metres([item["params"][4:] for item in items_of(qgc) if item["command"] == 16]),
        in_metres([(each.x, each.y, each.z) for each in loaded if each.command == 16]),
        litchi_points_m(litchi.content),
        in_metres([np.array(corner.split(","))[[1, 0, 2]] for corner in corners]),
    ):
        assert points_m == pytest.approx(planned_m, abs=0.02)
        assert points_m[[0, -1]] == pytest.approx(np.array([(0, 8, 38)] * 2), abs=0.02)
        assert LineString(points_m).distance(ZONE_M) > 5


def test_the_forms_are_those_of_the_apps_own_files(folder, shared_data):
    samples = shared_data("mission_files")
    theirs = json.loads((samples / "qgc_simple.plan").read_text())
    header, row = (samples / "litchi.csv").read_text().splitlines()[:2]
    their_lines = (samples / "mission_planner.waypoints").read_bytes().split(b"\r\n")
    survey_files = [survey_route_file(folder, 1, each) for each in RouteFormat]
    for qgc, waypoints, litchi, kml in (survey_files, [scan_route_file(HOUSE, PLACE, each) for each in RouteFormat]):
        ours = json.loads(qgc.content)
        assert ours.keys() == theirs.keys() and (ours["fileType"], ours["version"]) == ("Plan", 1)
        for part in ("mission", "geoFence", "rallyPoints"):
            assert ours[part].keys() == theirs[part].keys() and ours[part]["version"] == theirs[part]["version"]
        forms = {(item["frame"], len(item["params"]), *sorted(item)) for item in theirs["mission"]["items"]}
        assert {(item["frame"], len(item["params"]), *sorted(item)) for item in items_of(qgc)} == forms
        assert [item["doJumpId"] for item in items_of(qgc)] == list(range(1, len(items_of(qgc)) + 1))
        lines = waypoints.content.split(b"\r\n")
        assert lines[0] == their_lines[0] and lines[1].split(b"\t")[:4] == their_lines[1].split(b"\t")[:4]
        assert {line.count(b"\t") for line in lines[1:-1]} == {their_lines[2].count(b"\t")}
        lines = litchi.content.decode().splitlines()
        assert lines[0] == header and {line.count(",") for line in lines} == {row.count(",")} == {45}
        assert ElementTree.fromstring(kml.content).tag == ElementTree.parse(samples / "polygon.kml").getroot().tag


def test_each_file_aims_at_the_target_in_the_way_that_its_autopilot_heeds():
    aim, *_ = [
        item for item in items_of(scan_route_file(HOUSE, PLACE, RouteFormat.QGC)) if item["command"] in (195, 201)
    ]
    assert (aim["command"], aim["params"][0]) == (195, 0)
    assert in_metres([aim["params"][4:]])[0, :2] == pytest.approx([26, 0], abs=0.02)
    assert b"\t3\t201\t3.0" in scan_route_file(HOUSE, PLACE, RouteFormat.WAYPOINTS).content


def test_the_plan_carries_the_fence_and_the_zones_even_one_round_the_whole_site():
    moat_m = box(-90, -90, 90, 90).difference(box(-30, -30, 60, 30))
    plan = replace(HOUSE, drawn_fence_m=box(-50, -50, 80, 50), no_fly_m=(moat_m, pond_m := box(5, -9, 9, -5)))
    fence, pond = json.loads(scan_route_file(plan, PLACE, RouteFormat.QGC).content)["geoFence"]["polygons"]
    assert fence["inclusion"] and Polygon(in_metres(fence["polygon"])).hausdorff_distance(box(-30, -30, 60, 30)) < 0.02
    assert not pond["inclusion"] and Polygon(in_metres(pond["polygon"])).hausdorff_distance(pond_m) < 0.02


@pytest.mark.parametrize("takeoff", [PLACE, Takeoff(179.9999, 65.0, 90.0)])
def test_rings_keep_off_the_target_face_it_and_take_photos_all_round(takeoff):
    content = scan_route_file(HOUSE, takeoff, RouteFormat.LITCHI).content
    rows, points_m = litchi_rows(content), litchi_points_m(content, takeoff)
    assert LineString(points_m).distance(HOUSE.region_m) > 7.9 and points_m[:, 2].min() == 11
    assert points_m[0, 2] == points_m[-1, 2] == points_m[:, 2].max() and np.abs(points_m[[0, -1], :2]).max() < 0.02
    assert np.linalg.norm(np.diff(points_m, axis=0), axis=1).min() > 0.6
    target_deg = takeoff.to_earth(np.array([[26.0, 0]]))[0]
    for row in rows:
        bearing_deg = Geod(ellps="WGS84").inv(row["longitude"], row["latitude"], *target_deg)[0]
        assert abs((row["heading(deg)"] - bearing_deg + 180) % 360 - 180) < 1 and row["altitudemode"] == 0
    photos = [row for row in rows if row["photo_distinterval"] > 0]
    assert all(-55 < row["gimbalpitchangle"] < -30 for row in photos) and rows[-1] not in photos
    assert all(row["photo_distinterval"] / row["speed(m/s)"] > 1.8 for row in photos)
    assert np.diff(sorted(row["heading(deg)"] for row in photos)).max() <= 30


@pytest.mark.parametrize("zone_m", [box(25, 10, 27, 13), box(22, 8, 30, 300), box(4, -20, 8, 9)])
def test_rings_and_the_way_to_them_keep_clear_of_a_zone(zone_m):
    files = scan_route_files(replace(HOUSE, no_fly_m=(zone_m,)), PLACE, RouteFormat.LITCHI, lowest_m=8)
    track_m = shapely.MultiLineString([litchi_points_m(file.content) for file in files])
    assert track_m.difference(Point(0, 0).buffer(2)).distance(zone_m) > 4.9 and track_m.distance(HOUSE.region_m) > 7.8
    assert track_m.convex_hull.contains(HOUSE.region_m.centroid)


def test_a_long_route_becomes_several_litchi_flights_that_each_come_home():
    lanes_m = [(x_m, 25.0 * lane, 40) for lane in range(70) for x_m in (100, 2400)[:: 1 - 2 * (lane % 2)]]
    route = Route(1, np.array([(0, 0, 0), (0, 0, 40), *lanes_m, (0, 0, 40), (0, 0, 0)]), 1.0)
    plan = SurveyPlan(box(100, 0, 2400, 1750), 3600, no_fly_m=(zone_m := box(30, 100, 70, 900),))
    archive = zipfile.ZipFile(io.BytesIO(planned_route_file(route, plan, PLACE, RouteFormat.LITCHI).content))
    flights_m = [litchi_points_m(archive.read(name)) for name in archive.namelist()]
    assert len(flights_m) == 3
    for points_m in flights_m:
        legs_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
        assert len(points_m) <= 99 and legs_m.min() > 0.6 and legs_m.max() < 2000
        assert np.abs(points_m[[0, -1], :2]).max() < 0.02 and LineString(points_m).distance(zone_m) > 4.9
    assert shapely.MultiLineString(flights_m).buffer(0.1).contains(LineString(lanes_m))


def test_a_track_that_strayed_and_came_down_elsewhere_is_flown_high_and_home():
    flown_m = [(0, 0, 0), (0.2, 0, 38), (30, 80, 38), (70, 80, 37.9), (61, 60, 38), (90, 20, 38), (93, 20, 0)]
    file = planned_route_file(Route(1, np.array(flown_m, float), 90), SURVEY, PLACE, RouteFormat.LITCHI)
    points_m = litchi_points_m(file.content)
    assert points_m[:, 2].min() > 37 and LineString(points_m).distance(ZONE_M) > 4 and abs(points_m[-1, 0]) < 0.02


@pytest.mark.parametrize(
    ("plan", "takeoff", "words"),
    [
        (HOUSE, NOWHERE, "not placed on the Earth"),
        (HOUSE, None, "not placed on the Earth"),
        (replace(HOUSE, ceiling_m=9), PLACE, "the ceiling is 9 m"),
        (replace(HOUSE, drawn_fence_m=box(-8, -9, 37, 9)), PLACE, "no room for a ring"),
        (replace(HOUSE, region_m=box(-1, -1, 5, 5)), PLACE, "inside the target"),
    ],
)
def test_a_scan_that_is_unsafe_blind_is_refused(plan, takeoff, words):
    with pytest.raises(BadInput, match=words):
        scan_route_file(plan, takeoff, RouteFormat.QGC)


def test_a_low_survey_is_refused():
    route = Route(1, np.array([(0, 0, 0), (0, 0, 1.8), (9, 0, 1.8), (0, 0, 1.8), (0, 0, 0)]), 90)
    with pytest.raises(BadInput, match="too low"):
        planned_route_file(route, SURVEY, PLACE, RouteFormat.KML)


def test_the_command_writes_each_drones_files_and_replaces_none_unasked(run, folder, tmp_path):
    assert run(folder, "--out", tmp_path)[0] == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        f"drone-{n}{each.suffix}" for n in "12" for each in RouteFormat
    }
    for arguments, words in (
        ([folder, "--out", tmp_path], "--force"),
        ([folder, "--drone", 5], "no route for drone 5"),
        ([folder, "--lowest", 5], "for a scan"),
        ([tmp_path], "holds neither"),
        ([tmp_path / "nothing"], "There is no"),
    ):
        status, said = run(*arguments)
        assert status == 2 and words in said


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"survey"', '"other"'),
        ('"heights_m": [', '"heights_m": [1, '),
        ("POLYGON", "POINT"),
        ("38.0", "NaN"),
        ("{", ""),
    ],
)
def test_a_damaged_routes_file_is_named(run, folder, tmp_path, old, new):
    (tmp_path / ROUTES_FILE).write_text((folder / ROUTES_FILE).read_text().replace(old, new))
    status, said = run(tmp_path)
    assert status == 2 and "routes.geojson is damaged" in said


def test_a_region_file_and_a_scans_folder_give_the_same_rings(run, tmp_path):
    outline = PLACE.to_earth(shapely.get_coordinates(HOUSE.region_m)).tolist()
    shapes = [({"heading": 40}, "Point", [151.2, -33.9]), ({}, "Polygon", [outline])]
    features = [
        {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}
        for properties, kind, coordinates in shapes
    ]
    (region := tmp_path / "house.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    Recorder(tmp_path / "scan" / "record", scan=FlownScan(HOUSE, PLACE).to_json())
    assert run(region, "--format", "litchi", "--height", 6)[0] == run(tmp_path / "scan", "--format", "LITCHI")[0] == 0
    drawn_m, flown_m = (litchi_points_m((tmp_path / each / "routes/scan.csv").read_bytes()) for each in (".", "scan"))
    assert drawn_m == pytest.approx(flown_m, abs=0.02)
    region.write_text(json.dumps({"type": "FeatureCollection", "features": features[1:]}))
    status, said = run(region)
    assert status == 2 and "no take-off point" in said and "meshpilot survey" in said
