"""Aerial pictures, their buildings, and the plans that follow from them, by REST."""

import io
import json
import zipfile

import numpy as np
import pycocotools.mask
import pytest
import shapely
from PIL import Image

from app.formats.aerial.picture_folder import AERIAL_FILE, Picture
from app.formats.mission.archive import MANIFEST_FILE
from app.station.aerial import picture_job
from app.station.jobs.restore import restore_job
from app.station.simulation.scenes import AREAS
from app.station.simulation.top_views import top_view_path
from app.store.models import MissionStatus
from tests.formats.maps import spot_error_px
from tests.station.helpers import feature, region_geojson
from tests.station.pictures import PLACE, ROOFS_PX, add_picture, detect_white_roofs, roofs, write_village

VILLAGE = {"kind": "survey", "drone": "sim:village"}
SECRET_DRONE = "mavlink:udpin:127.0.0.1:14550?video=rtsp://me:secret@127.0.0.1:8554/live"


def check(site, **plan):
    return site.api.post(f"{site.v1}/plans/check", json=plan).json()


def test_a_geotiffs_buildings_are_corrected_for_good_and_one_is_planned(site, tmp_path):
    mission = add_picture(site.station, write_village(tmp_path / "village.tif"))
    url, folder = f"{site.v1}/missions/{mission.id}/buildings", site.station.missions.folder(mission)
    first, _, doubtful = (each["outline"] for each in site.api.get(url).json()["items"])
    assert shapely.Polygon(first).centroid.coords[0] == pytest.approx(PLACE, abs=1e-7)
    [basemap] = [each for each in site.api.get(f"{site.v1}/basemaps").json()["items"] if each["kind"] == "picture"]

    def draw(tile):
        png = site.api.get(site.origin + basemap["tile_url"].format(z=tile.zoom, x=tile.column, y=tile.row)).content
        return png and Image.open(io.BytesIO(png))

    assert spot_error_px(draw, *PLACE, zoom=22) < 2

    moved = (np.array(first) + 2e-5).tolist()
    corrections = {"revision": 0, "drawn": [moved], "removed": [first, doubtful]}
    assert site.api.put(f"{url}/corrections", json=corrections).json() == {"revision": 1}
    assert site.api.put(f"{url}/corrections", json=corrections | {"drawn": []}).status_code == 409
    detect_white_roofs(folder, {})
    features = site.api.get(f"{url}/file").json()["features"]
    assert [each["properties"]["confidence"] for each in features] == [0.7, 1]
    assert shapely.geometry.shape(features[1]["geometry"]).hausdorff_distance(shapely.Polygon(moved)) < 1e-7

    scan = site.api.post(f"{url}/scan", json={"outline": moved}).json()
    layout = check(site, **scan | {"drone": SECRET_DRONE})["plan"]
    assert layout["size_m"] == pytest.approx([9, 9], abs=0.2) and layout["estimate"]["standoff_m"] == 5
    route = site.api.post(f"{site.v1}/plans/route?format=waypoints", json=scan | {"drone": SECRET_DRONE})
    assert route.text.startswith("QGC WPL 110") and "waypoints" in json.loads(route.headers["Meshpilot-Notes"])[0]

    (archive := tmp_path / "village.zip").write_bytes(site.api.get(f"{site.v1}/missions/{mission.id}/archive").content)
    assert restore_job(tmp_path / "restored", {"archive": archive}, lambda _: None)["kind"] == "picture"
    assert {path.name for path in (tmp_path / "restored").iterdir()} == {path.name for path in folder.iterdir()}


def test_a_photo_with_no_place_gives_coco_and_no_flight(site, tmp_path):
    Image.fromarray(roofs()).save(tmp_path / "hamlet.png")
    mission = add_picture(site.station, tmp_path / "hamlet.png")
    url = f"{site.v1}/missions/{mission.id}/buildings"
    first, *_ = site.api.get(f"{url}/file").json()
    left, top, right, bottom = ROOFS_PX[0]
    assert pycocotools.mask.toBbox(first["segmentation"]).tolist() == [left, top, right - left, bottom - top]
    assert first["file_name"] == "hamlet.png"
    assert "not flown" in site.api.post(f"{url}/scan", json={"outline": [[0, 0], [9, 0], [9, 9]]}).json()["message"]
    assert "not flown" in check(site, **VILLAGE, buildings_from=mission.id)["fault"]["message"]
    assert all(each["kind"] != "picture" for each in site.api.get(f"{site.v1}/basemaps").json()["items"])


def test_the_simulators_picture_lies_where_its_scene_does(tmp_path):
    scene, folder = AREAS["village"], tmp_path / "missions" / "one"
    view = np.zeros((4 * scene.top_view_reach_m,) * 2 + (3,), "u1")
    middle_px = 2 * scene.top_view_reach_m
    view[middle_px - 210 : middle_px - 190, middle_px - 70 : middle_px - 50] = 255  # 100 m ahead, 30 m to the left.
    (path := top_view_path(tmp_path, scene.name)).parent.mkdir()
    Image.fromarray(view).save(path, quality=100)
    detect_white_roofs(folder, {"scene": scene.name})
    with picture_job.open_aerial(folder / AERIAL_FILE) as aerial:
        white_px = np.argwhere(aerial.preview(9999)[..., 0] > 128).mean(axis=0)[::-1] + 0.5
        assert scene.origin.to_mission(aerial.to_earth(white_px[None]))[0] == pytest.approx([100, 30], abs=0.1)
    footprint_m = shapely.Polygon(scene.origin.to_mission(np.array(Picture.load(folder).footprint_deg)))
    assert footprint_m.hausdorff_distance(shapely.Polygon(scene.area_m)) < 4


def test_a_survey_is_previewed_or_refused_with_the_cause(site):
    checked = check(site, **VILLAGE, drone_count=2, minutes=5)
    assert [route["seconds"] <= 300 for route in checked["plan"]["routes"]] == [True, True]
    assert checked["plan"]["estimate"]["area_m2"] == pytest.approx(150 * 200, rel=1e-3)
    assert any("remote control" in item for item in checked["checklist"])
    region = AREAS["village"].default_region()
    for plan, cause in [
        ({"minutes": 0.2}, "Give it more"),
        ({"buildings_from": 7}, "no mission 7"),
        ({"drones": ["sim:village", "tello://127.0.0.1"]}, "one place"),
        ({"drones": [SECRET_DRONE] * 2, "drone": None, "region": region}, "own"),
        ({"drones": ["tello://127.0.0.1", "tello://127.0.0.2"], "drone": None, "region": region}, "1 for 2"),
    ]:
        assert cause in check(site, **VILLAGE | plan)["fault"]["message"]


def test_tellos_keep_a_take_off_point_each_through_a_saved_plan(site):
    region = region_geojson([(4, -8), (20, -8), (20, 8), (4, 8), (4, -8)])
    region["features"].append(feature("Point", [100.0001, 13.99994], heading=30))
    plan = {"kind": "survey", "drones": ["tello://127.0.0.1", "tello://127.0.0.2"], "region": region, "minutes": 4}
    starts_m = [route["points_m"][0][:2] for route in check(site, **plan)["plan"]["routes"]]
    assert np.linalg.norm(starts_m, axis=1) == pytest.approx([0, 12.7], abs=0.1)
    saved = site.api.post(f"{site.v1}/plans", json={"name": "Yard", "plan": plan}).json()
    file = site.api.get(f"{site.v1}/plans/{saved['id']}/file").content
    read = site.api.post(f"{site.v1}/regions", data=file).json()
    assert (read["plan"]["drones"], read["plan"]["minutes"]) == (plan["drones"], 4)
    assert [each["geometry"]["type"] for each in read["region"]["features"]] == ["Polygon", "Point", "Point"]


def test_an_archive_of_a_survey_holds_no_password_and_no_id_of_this_station(site, tmp_path):
    asked = {"kind": "survey", "drones": [SECRET_DRONE], "region": AREAS["village"].default_region()}
    mission = site.station.missions.add(
        "survey", "Farm", site.station.request_from(asked).stored() | {"buildings_from": 9}
    )
    site.station.missions.end(mission.id, MissionStatus.FAILED, "It stayed down.")
    (archive := tmp_path / "farm.zip").write_bytes(site.api.get(f"{site.v1}/missions/{mission.id}/archive").content)
    assert b"secret" not in zipfile.ZipFile(archive).read(MANIFEST_FILE)
    request = restore_job(tmp_path / "restored", {"archive": archive}, lambda _: None)["request"]
    assert request["buildings_from"] is None and request["drones"] == [SECRET_DRONE.replace("me:secret@", "")]
