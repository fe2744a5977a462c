"""What version 1 stored opens whole. These files are never made again: a later format adds a folder beside them."""

import io
import zipfile
from pathlib import Path

import pytest
import trimesh

from app.drones.h264 import VideoDecoder
from app.formats.mission.journey import Journey
from app.formats.mission.result_files import read_cloud, read_poses
from app.formats.record.flight_record import read_record
from app.formats.record.summary import summarise
from app.formats.report.report_file import Report
from app.mapping.sparse_map import SparseMap
from app.messages import CommandLogged, RigReading, VideoPacket
from app.missions.scan.flown_scan import FlownScan
from benchmarks.endurance.client import Client
from benchmarks.served import served
from tests.stored.make import FILMED, GOTO, PICTURE, SCAN, SURVEY

STORED = Path(__file__).with_name("v1")


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    with zipfile.ZipFile(STORED / "data.zip") as packed:
        packed.extractall(folder := tmp_path_factory.mktemp("v1"))
    return folder


@pytest.fixture(scope="module")
def folders(data_dir):
    return dict(enumerate(sorted(data_dir.glob("missions/*")), start=1))


@pytest.fixture(scope="module")
def client(data_dir):
    with served(data_dir) as station:
        yield Client(station)


def measured(client, mission_id):
    items = client.call("GET", f"missions/{mission_id}/measurements")["items"]
    return [(each["kind"], each["value"], each["unit"]) for each in items]


def test_the_database_keeps_its_missions_jobs_and_notes(client):
    missions = [client.call("GET", f"missions/{number}") for number in range(1, 7)]
    assert [(each["kind"], each["name"], each["status"]) for each in missions] == [
        ("import", "Shed, filmed", "complete"),
        ("scan", "Shed, landed early", "failed"),
        ("goto", "Three metres", "complete"),
        ("picture", "The simulated village", "complete"),
        ("survey", "Village", "partial"),
        ("import", "cut", "failed"),
    ]
    assert missions[0]["notes"] == "Taped along the eaves.\nÜber 塔"
    assert missions[0]["started_at"] == "2027-01-01T23:03:09+00:00"
    assert [client.call("GET", f"jobs/{number}")["status"] for number in range(1, 6)] == ["done"] * 4 + ["failed"]


def test_saved_plans_keep_their_settings(client):
    scan, goto, survey = (client.call("GET", f"plans/{number}")["plan"] for number in (1, 2, 3))
    assert (scan["height_m"], goto["goal_m"], survey["gain"]) == (2.5, [3, 0, 1.5], "confidence")
    assert all(each["region"]["features"] for each in (scan, survey))


@pytest.mark.parametrize("mission_id", [FILMED, SCAN, GOTO, PICTURE, SURVEY])
def test_review_opens_every_kind(client, mission_id):
    parts = ["checks", "coverage", "timeline", "exports", "archive", *["plan"] * (mission_id in (SCAN, GOTO, SURVEY))]
    assert [part for part in parts if not client.ask("GET", f"missions/{mission_id}/{part}").ok] == []


def test_a_model_keeps_its_measurements_scale_and_crop(client):
    assert measured(client, FILMED) == [("distance", 4, "m"), ("height", 2, "m"), ("area", 16, "m²")]
    model = client.call("GET", f"missions/{FILMED}/model")
    assert (model["factor"], model["crop"]["low"]) == (4, [-99, 0, -99])
    glb = client.call("GET", f"missions/{FILMED}/files/mesh.glb")
    assert len(trimesh.load_scene(io.BytesIO(glb), "glb").triangles) > 100


def test_a_result_keeps_its_map_cloud_and_cameras(folders):
    folder = folders[FILMED]
    report, sparse = Report.load(folder), SparseMap.load(folder / "map")
    assert len(sparse.keyframes) == report.keyframes > 0 and all(each.image_path.exists() for each in sparse.keyframes)
    assert len(read_cloud(folder / "cloud.ply")[0]) == report.points > 0
    assert len(read_poses(folder / "poses.txt")) == report.frames_placed == 30


def test_a_scans_record_reads_whole_and_its_video_decodes(folders):
    summary, record = summarise(folders[SCAN] / "record"), list(read_record(folders[SCAN] / "record"))
    assert summary.is_whole and summary.ended.flew and FlownScan.of([summary]).plan.height_m == 2.5
    assert {"takeoff", "land"} <= {each.text for each in record if isinstance(each, CommandLogged)}
    decoder = VideoDecoder()
    frames = [frame for each in record if isinstance(each, VideoPacket) and (frame := decoder.decode(each))]
    assert len(frames) > 0.8 * summary.pictures > 0 and frames[0].image.shape == (720, 960, 3)


def test_a_go_to_keeps_its_journey_and_the_rigs_pictures(folders):
    assert Journey.load(folders[GOTO]).landed_m[:2] == pytest.approx((3, 0), abs=0.5)
    reading = next(each for each in read_record(folders[GOTO] / "record") if isinstance(each, RigReading))
    assert [jpeg[:2] for jpeg in reading.jpegs] == [b"\xff\xd8"] * 4


def test_buildings_keep_their_corrections_and_a_survey_its_records(client, folders):
    found, surveyed = (client.call("GET", f"missions/{each}/buildings")["items"] for each in (PICTURE, SURVEY))
    assert sum(each["drawn"] for each in found) == 1 and len(found) == len(surveyed) - 1 > 20
    assert [summarise(each).ended.flew for each in sorted(folders[SURVEY].glob("record/*"))] == [False, True]


def test_an_archive_imports_whole(client):
    job = client.call("POST", "imports?file=mission.zip", data=(STORED / "mission.meshpilot.zip").read_bytes())
    mission_id = client.await_job(job)
    assert client.call("GET", f"missions/{mission_id}")["notes"].endswith("Über 塔")
    assert measured(client, mission_id) == measured(client, FILMED)
