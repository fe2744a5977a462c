"""Archives as a station writes them, as users zip them again, and as they go wrong."""

import io
import json
import os
import shutil
import stat
import time
import zipfile
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import BadInput, Conflict
from app.formats.file_names import download_name, is_portable
from app.formats.mission import archive_reader
from app.formats.mission.archive import MANIFEST_FILE, MissionRow, archive_chunks
from app.station.flights.process import lacks_results
from app.station.jobs.restore import restore_job
from app.station.missions import MAX_NAME_CHARACTERS, MAX_NOTES_CHARACTERS
from app.station.plans.scan_request import ScanRequest
from tests.missions.letter import write_result
from tests.station.helpers import scan_request

MOMENT = datetime(2030, 1, 2, 3, 4, tzinfo=UTC)
ROW = {
    "kind": "scan",
    "name": "塔" * MAX_NAME_CHARACTERS,
    "notes": "é\n" * (MAX_NOTES_CHARACTERS // 2),
    "request": asdict(scan_request()),
    "status": "partial",
    "reason": "The battery ran low.",
    "starts": 2,
}
KEPT = ("map/keyframes/000000.jpg", "record/flight-2/video.h264", "edited/0a/poses.txt", "flight.log")
PRIVATE = ("flight-link.json", "tmpab12", ".lock", ".stages-lock", "map/cache/0.npy", "downloads/x", "exports/mesh.obj")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """The archive's bytes, and the files that should arrive."""
    folder = write_result(tmp_path_factory.mktemp("mission"))
    for name in (*KEPT, *PRIVATE):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    content = b"".join(archive_chunks(folder, MissionRow(**ROW, started_at=MOMENT, ended_at=None)))
    return content, {name: data for name, data in contents(folder).items() if name not in PRIVATE}


def restore(tmp_path, content):
    (tmp_path / "in.zip").write_bytes(content)
    return restore_job(tmp_path / "missions" / "new", {"archive": str(tmp_path / "in.zip")}, id)


def rezipped(content, rename=str, extra=(), listed=None, method=zipfile.ZIP_DEFLATED, top=None, **row):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        files = {name: old.read(name) for name in old.namelist()} | (listed or {})
    manifest = json.loads(files[MANIFEST_FILE]) | (top or {})
    manifest["files"] |= {name: len(data) for name, data in (listed or {}).items()}
    manifest["mission"] |= row
    files[MANIFEST_FILE] = json.dumps(manifest)
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as new:
        for name, data in [*((rename(name), data) for name, data in files.items()), *extra]:
            new.writestr(name, data)
    return out.getvalue()


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def map_naming(index):
    np.savez(content := io.BytesIO(), index=json.dumps(index))
    return content.getvalue()


FINDER = [("Shed 12:30/", ""), ("Shed 12:30/.DS_Store", "x"), (f"__MACOSX/Shed 12:30/._{MANIFEST_FILE}", "x")]


@pytest.mark.parametrize(
    "handle",
    [
        bytes,
        lambda content: rezipped(content, "Shed 12:30/{}".format, FINDER),
        lambda content: rezipped(content, "Old/塔/{}".format, [("Old/塔/map/Thumbs.db", "x"), ("Old/quote.pdf", "x")]),
        lambda content: rezipped(content, lambda name: name.replace("/", "\\"), method=zipfile.ZIP_STORED),
        lambda content: rezipped(content, "./{}".format, [("flight-link.json", "{}"), (".lock", "")]),
    ],
)
def test_a_mission_arrives_whole_and_without_its_key(tmp_path, packed, handle):
    content, files = packed
    assert {*zipfile.ZipFile(io.BytesIO(content)).namelist()} == {MANIFEST_FILE, *files}
    for _ in range(2):  # As after a kill.
        assert restore(tmp_path, handle(content)) == ROW | {"started_at": MOMENT.isoformat(), "ended_at": None}
        assert contents(tmp_path / "missions" / "new") == files


@pytest.mark.parametrize("flown_after_report_s", [-600, 600])
@pytest.mark.parametrize("clock_ahead_s", [-86_400, 36_000])
def test_a_flight_that_the_results_lack_is_still_known_to_be_one(tmp_path, flown_after_report_s, clock_ahead_s):
    folder, reported_s = write_result(tmp_path / "old", status="partial"), time.time() + clock_ahead_s
    (log := folder / "record" / "log.jsonl").parent.mkdir()
    log.write_text("{}")
    os.utime(folder / "report.json", (reported_s, reported_s))
    os.utime(log, (reported_s + flown_after_report_s,) * 2)
    restore(tmp_path, b"".join(archive_chunks(folder, MissionRow(**ROW, started_at=MOMENT, ended_at=None))))
    new = tmp_path / "missions" / "new"
    assert lacks_results(new) == lacks_results(folder) == (flown_after_report_s > 0)
    write_result(new, status="partial")
    assert not lacks_results(new)


def test_a_scan_with_no_map_keeps_its_target(tmp_path, packed):
    request = asdict(ScanRequest("sim:shed", None, 3, None, 6, {"ahead_m": 6, "left_m": 0, "radius_m": 1.5}))
    assert restore(tmp_path, rezipped(packed[0], request=request))["request"] == request


OUTSIDE = ("../beside", "map/../../beside", "map\\..\\..\\beside", "C:beside", "\\beside")
NOT_STORABLE = ("map/NUL.jpg", "map/com1", "map/a:stream", "map/a.", "map/a ", "map/" + "a" * 300, "map/" * 9 + "a")
LINKING_GLB = b"glTF" + bytes(8) + b"\x1d\0\0\0JSON" + b'{"images":[{"uri":"../a.j"}]}'


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        *(({"listed": {name: b"x"}}, "points outside") for name in OUTSIDE),
        *(({"listed": {name: b"x"}}, "every system") for name in NOT_STORABLE),
        *(({"listed": {name: b"x"}}, "no part of a mission") for name in PRIVATE),
        ({"extra": [(link("map/link"), "..")]}, "is a link"),
        ({"extra": [("MESH.glb", "x")]}, "twice"),
        ({"listed": {"map/KEYFRAMES": b"x"}}, "file and a folder"),
        ({"listed": {"map/map.npz": map_naming({"keyframes": [{"image": "../../a.jpg"}]})}}, "points outside"),
        ({"listed": {"map/LANDMARKS.NPZ": map_naming({"pictures": ["/a.jpg"]})}}, "points outside"),
        ({"listed": {"mesh.glb": LINKING_GLB}}, "points outside"),
        ({"listed": {"map/map.npz": b"x"}}, "are damaged"),
        ({"listed": {"measurements.json": b"[]"}}, "are damaged"),
        ({"rename": lambda name: name.replace("cloud", "other")}, "'cloud.ply' is missing"),
        ({"rename": lambda name: name.replace("meshpilot", "other")}, "not a mission"),
        ({"extra": [(f"second/{MANIFEST_FILE}", "{}")]}, "2 missions"),
        ({"method": zipfile.ZIP_BZIP2}, "Deflate"),
        ({"top": {"version": 2, "mission": {}}}, "newer meshpilot"),
        ({"status": "running"}, "mission.status"),
        ({"name": "two\nlines"}, "mission.name"),
        ({"name": "\ud800"}, MANIFEST_FILE),
        ({"starts": 2**70}, "mission.starts"),
        ({"started_at": "0001-01-01T00:00:00+09:00"}, "mission.started_at"),
        ({"request": ROW["request"] | {"planner": "my.module:Class"}}, "planner"),
        ({"request": ROW["request"] | {"depth": "my.module:Class"}}, "depth"),
        ({"request": ROW["request"] | {"tracker": "klt:Class"}}, "tracker"),
        ({"request": ROW["request"] | {"ceiling_m": 300}}, "ceiling_m"),
        ({"request": ROW["request"] | {"standoff_m": float("nan")}}, "damaged"),
        ({"request": ROW["request"] | {"drone": "--out=elsewhere"}}, "does not name a drone"),
        ({"request": ROW["request"] | {"region": {"type": "Point"}}}, "plan is not one"),
    ],
)
def test_a_bad_archive_gets_one_line_and_leaves_nothing(tmp_path, packed, changes, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        restore(tmp_path, rezipped(packed[0], **changes))
    assert "\n" not in str(refusal.value) and contents(tmp_path).keys() == {"in.zip"}


def test_an_absolute_name_is_not_followed(tmp_path, packed):
    with pytest.raises(BadInput, match="points outside"):
        restore(tmp_path, rezipped(packed[0], listed={(tmp_path / "beside").as_posix(): b"x"}))
    assert contents(tmp_path).keys() == {"in.zip"}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_a_cut_or_spoilt_archive_is_refused_or_arrives_unchanged(tmp_path_factory, packed, data):
    content, files = packed
    at = len(content) - data.draw(st.integers(1, 800) | st.integers(1, len(content)))
    rest = data.draw(st.none() | st.binary(min_size=1, max_size=2))
    folder = tmp_path_factory.mktemp("spoilt")
    try:
        restore(folder, content[:at] + (rest + content[at + len(rest) :] if rest else b""))
    except BadInput:
        files = {}
    assert contents(folder / "missions" / "new") == files


def test_limits_are_met_before_anything_is_unpacked(tmp_path, packed, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=archive_reader.SPARE_BYTES + 2_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(BadInput, match="Free some space"):
        restore(tmp_path, rezipped(packed[0], listed={"record/video.h264": bytes(3_000_000)}))
    claimed = archive_reader.MOST_ENTRIES * 300  # An index of this size is not even read.
    with pytest.raises(BadInput, match="more than 100,000 entries"):
        restore(tmp_path, b"PK" + bytes(claimed) + b"PK\5\6" + bytes(8) + claimed.to_bytes(4, "little") + bytes(6))


def test_a_file_past_the_limit_of_plain_zip_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1_000_000)  # It stands for 4 GB.
    (tmp_path / "old" / "record").mkdir(parents=True)
    (tmp_path / "old" / "record" / "video.h264").write_bytes(np.random.default_rng(0).bytes(5_000_000))
    chunks = list(archive_chunks(tmp_path / "old", MissionRow(**ROW, started_at=MOMENT, ended_at=MOMENT)))
    assert max(map(len, chunks)) < 1_500_000 and b"PK\6\6" in chunks[-1]
    restore(tmp_path, b"".join(chunks))
    assert contents(tmp_path / "missions" / "new") == contents(tmp_path / "old")


def test_a_change_breaks_the_download_rather_than_spoil_the_archive(tmp_path):
    chunks = archive_chunks(write_result(tmp_path), MissionRow(**ROW, started_at=MOMENT, ended_at=MOMENT))
    next(chunks)
    write_result(tmp_path, frames=900)
    with pytest.raises(Conflict, match="changed"):
        list(chunks)


@settings(max_examples=100, derandomize=True)
@given(st.text(max_size=200) | st.sampled_from(["..", "CON", "a\u202egpj.exe", "塔" * 200]))
def test_any_mission_name_makes_a_plain_file_name(name):
    file = download_name(name, "record/video.h264")
    assert is_portable(file) and file.isprintable() and file.endswith("-record-video.h264") and file[0] not in ".-"
