import json
import sys

import numpy as np
import pytest
import shapely

from app.cli.commands import sim
from app.cli.main import main
from app.cli.options.sim import sim_options
from app.drones.mavlink import MAVLINK
from app.errors import BadInput, MeshpilotError
from app.formats.aerial.picture import open_aerial
from app.formats.report.report_file import Report
from app.formats.routes import ROUTES_FILE
from app.formats.sites.geojson import from_geojson
from app.formats.sites.scan_site import site_from
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings, write_buildings
from app.formats.survey.corrections import Corrections, outline_of
from app.formats.survey.folder import SurveyFolder
from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.missions.flying.aircraft import aircraft_of
from app.missions.survey.scan_of import scan_region_in
from app.sim.options import lined_up

PLACE = Takeoff(179.9995, -16.8, 90)  # The area lies across the 180th meridian.
AREA_M, ZONE_M = shapely.box(0, -40, 150, 40), shapely.box(60, -60, 75, 15)
HOUSES_M = [shapely.box(x_m, y_m, x_m + 8, y_m + 6) for x_m, y_m in ((20, 20), (110, -30), (125, -20))]


def feature(shape_m, **properties):
    geometry = shapely.geometry.mapping(shapely.transform(shape_m, PLACE.to_earth))
    return {"type": "Feature", "properties": properties, "geometry": geometry}


AREA, ZONE = feature(AREA_M, name="Survey area"), feature(ZONE_M, role="no-fly")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Gives the exit status, and all that was said."""
    monkeypatch.chdir(tmp_path)
    write_buildings(tmp_path / "houses.geojson", [Building(each, 0.8).moved(PLACE.to_earth) for each in HOUSES_M])

    def run(*arguments, features=None, command="survey"):
        if features is not None:
            (tmp_path / "area.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        monkeypatch.setattr(sys, "argv", ["meshpilot", command, *map(str, arguments)])
        return main(), "".join(capsys.readouterr())

    return run


def routes_in(folder, frame):
    features = json.loads((folder / ROUTES_FILE).read_bytes())["features"]
    lines_m = [shapely.LineString(frame.to_mission(np.array(each["geometry"]["coordinates"]))) for each in features]
    return [each["properties"] for each in features], shapely.union_all(lines_m)


def test_a_plan_passes_over_the_buildings_and_round_the_zone_in_its_time(run, tmp_path):
    arguments = "area.geojson", "--buildings=houses.geojson", "--drones=2", "--minutes=4", "--out=out"
    assert run(*arguments, features=[AREA, ZONE])[0] == 0
    routes, lines_m = routes_in(tmp_path / "out", PLACE)
    assert [route["drone"] for route in routes] == [1, 2]
    assert all(route["seconds"] <= 240 for route in routes)
    assert lines_m.distance(ZONE_M) > 4
    assert all(lines_m.distance(house_m) < 15 for house_m in HOUSES_M)
    report = Report.load(tmp_path / "out")
    assert (report.status, report.coverage, report.survey.sure, report.survey.is_flown) == ("complete", 1, 3, False)

    before = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.*json")}
    status, said = run(*arguments, "--minutes=5")
    assert (status, "another job" in said) == (2, True)
    assert before == {path: path.read_bytes() for path in before}

    write_buildings(tmp_path / "out" / BUILDINGS_FILE, read_buildings(tmp_path / "out" / BUILDINGS_FILE)[1:])
    assert run(*arguments)[0] == 0
    assert Report.load(tmp_path / "out").survey.buildings == 2

    site = site_from(from_geojson(scan_region_in(tmp_path / "out", 1)), aircraft_of(MAVLINK))
    target_m = shapely.transform(site.region_m, lambda points_m: PLACE.to_mission(site.takeoff.to_earth(points_m)))
    assert target_m.contains(HOUSES_M[1])
    assert (target_m.area < 1.4 * HOUSES_M[1].area, len(site.no_fly_m)) == (True, 1)

    first = outline_of(read_buildings(tmp_path / "out" / BUILDINGS_FILE)[0].outline)
    Corrections(drawn=([(x + 2e-5, y) for x, y in first],), removed=(first,)).save(tmp_path / "out")
    with pytest.raises(BadInput, match="changed or deleted in the dashboard"):
        scan_region_in(tmp_path / "out", 1)
    assert run(*arguments)[0] == 0
    assert scan_region_in(tmp_path / "out", 1) != scan_region_in(tmp_path / "out", 2)


def test_a_hole_in_a_users_kml_is_flown_round(run, shared_data, tmp_path):
    assert run(shared_data("mission_files") / "polygon_with_hole.kml", "--drones=2", "--out=out")[0] == 0
    setup = SurveyFolder(tmp_path / "out").setup()
    routes, lines_m = routes_in(tmp_path / "out", setup.frame)
    assert lines_m.distance(shapely.Polygon(setup.plan.area_m.interiors[0])) > 4
    assert min(route["heights_m"][1] for route in routes if route["seconds"]) > 40


def test_a_geotiff_is_the_area_and_zones_come_from_a_kmz(run, shared_data, tmp_path):
    geo, zones = shared_data("buildings") / "geo", shared_data("mission_files") / "no_fly_regions.kmz"
    given = f"--buildings={geo / 'zanzibar.geojson'}", f"--region={zones}"
    status, said = run(geo / "zanzibar.tif", *given, "--drones=1", "--out=out")
    assert (status, "Buildings: 15." in said) == (0, True)
    assert 70**2 < Report.load(tmp_path / "out").survey.area_m2 < 80**2


def test_a_target_picks_a_part_of_a_geotiff_and_only_that_is_searched(run, shared_data, tmp_path, monkeypatch):
    picture, searched = shared_data("buildings") / "geo" / "zanzibar.tif", []

    def find(aerial, *_):
        searched.append(aerial.size_px)
        return [Building(shapely.box(100, 100, 140, 140), 0.7)]

    monkeypatch.setattr("app.missions.survey.run.find_buildings", find)
    with open_aerial(picture) as aerial:
        part_deg, roof_deg = (
            shapely.transform(shapely.box(*at), aerial.to_earth) for at in ((400, 0, 512, 100), (300, 100, 340, 140))
        )
    target = {"type": "Feature", "properties": {"role": "target"}, "geometry": shapely.geometry.mapping(part_deg)}
    for _ in range(2):
        assert run(picture, "--region=area.geojson", "--drones=1", "--out=out", features=[target])[0] == 0
    assert searched == [pytest.approx((312, 300), abs=4)]
    assert (
        read_buildings(tmp_path / "out" / BUILDINGS_FILE)[0].outline.intersection(roof_deg).area > 0.85 * roof_deg.area
    )


def test_a_row_of_pads_turns_where_the_fence_ends_it(run, tmp_path):
    fence, pad = feature(shapely.box(-9, -50, 160, 50), role="fence"), feature(shapely.Point(0, 38), heading=90)
    assert run("area.geojson", "--drones=3", "--out=out", features=[AREA, fence, pad])[0] == 0
    assert SurveyFolder(tmp_path / "out").setup().plan.pads_m == ((0, 0), (0, 8), (0, -8))


@pytest.mark.parametrize(
    ("features", "arguments", "word"),
    [
        ([AREA], [], "either --drones"),
        ([ZONE], ["--drones=1"], "only no-fly zones"),
        ([AREA, feature(ZONE_M)], ["--drones=1"], "2 polygons with no role"),
        ([feature(AREA_M, name="Avoid this")], ["--drones=1"], "has no role"),
        ([feature(shapely.box(0, 0, 20_000, 50))], ["--drones=1"], "20 km across"),
        ([AREA, feature(shapely.box(200, 0, 300, 50), role="fence")], ["--drones=1"], "outside the fence"),
        ([AREA], ["--drones=1", "--minutes=0.5"], "minutes"),
        ([AREA], ["--drones=1", "--height=nan"], "Give a height"),
        ([AREA], ["--drones=3", "--ceiling=40"], "ceiling"),
        ([AREA], ["--drones=1", "--takeoff=179,-16.8"], "km from the area"),
        ([feature(shapely.box(0, 500, 90, 590))], ["--drones=1", "--buildings=houses.geojson"], "None of the 3"),
        ([AREA], ["--drone=tello://127.0.0.1"], "take-off point with a `heading`"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_folder(run, tmp_path, features, arguments, word):
    status, said = run("area.geojson", "--out=out", *arguments, features=features)
    assert (status, len(said.splitlines()), (tmp_path / "out").exists()) == (2, 1, False)
    assert word in said


def test_a_survey_is_flown_and_then_finished_and_replayed(run, tmp_path, monkeypatch):
    """With a scene that is quick to draw, and a detector that only counts."""
    searches = []

    def detect(image, _):
        searches.append(image.shape)
        return []

    for module in ("stages", "history"):
        monkeypatch.setattr(f"app.missions.survey.{module}.load_detect", lambda _: detect)
    write_buildings(tmp_path / "houses.geojson", [Building(shapely.box(20, -3, 26, 3), 1.0).moved(PLACE.to_earth)])
    features = [feature(shapely.box(13, -6, 27, 6)), feature(shapely.Point(0, 0), role="takeoff", heading=90)]
    arguments = "area.geojson", "--buildings=houses.geojson", "--height=15", "--out=out", "--yes", "--stepped"
    arguments += "--drone=sim:plain-shed", "--model=ardupilot"

    status, said = run(*arguments, features=features)
    assert status == 0, said
    flown = Report.load(tmp_path / "out")
    assert (flown.survey.cells_left, flown.frames_placed) == (0, len(searches))
    assert routes_in(tmp_path / "out", PLACE)[1].distance(shapely.Point(20, 0)) < 2

    (tmp_path / "out" / "report.json").unlink()
    assert run("--out=out", command="finish")[0] == 0
    assert Report.load(tmp_path / "out").survey == flown.survey
    assert "without flying" in run(*arguments)[1]
    (tmp_path / "out" / "map" / "looks-1.jsonl").unlink()
    assert run("out/record", "--out=again", command="replay")[0] == 0
    assert Report.load(tmp_path / "again").survey == flown.survey


def test_simulated_tellos_stand_on_their_drawn_pads(run, monkeypatch):
    def running_fleet(scene, seed, count, truth, argv):
        args = sim.command.make_context("sim", [*argv, scene]).params
        stood.extend(lined_up([sim_options(args, index=index) for index in range(count)]))
        raise MeshpilotError("That is all.")

    stood = []
    monkeypatch.setattr("app.cli.options.flight.running_fleet", running_fleet)
    pads = [feature(shapely.Point(*at_m), role="takeoff", heading=to) for at_m, to in (((0, 0), 90), ((3, -12), 0))]
    drones = ["--drone=sim:open-field"] * 2
    _, said = run("area.geojson", "--out=out", "--yes", *drones, features=[feature(shapely.box(-2, -16, 6, 4)), *pads])
    assert "That is all" in said
    places = np.array([(*each.pad_m, each.pad_yaw_rad) for each in stood])
    assert places == pytest.approx(np.array([(0, 0, 0), (3, -12, np.pi / 2)]), abs=0.01)
