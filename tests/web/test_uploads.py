import os
import random
import shutil
import socket
import time
import tracemalloc
from dataclasses import asdict
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from app.station.uploads import ABANDONED_AFTER_S, Uploads
from tests.capture.footage import CAMERA, flag, write_video
from tests.station.helpers import eventually


def begin(site, sizes, **fields):
    files = [{"name": name, "bytes": size} for name, size in sizes.items()]
    return site.api.post(f"{site.v1}/uploads", json={"files": files, **fields})


def test_an_upload_goes_on_after_a_dropped_connection_in_constant_memory(site, tmp_path):
    content = random.Random(1).randbytes(40_000_000)
    sizes = {"../../C:/con.mp4": len(content), "notes.pdf": 5}
    upload = begin(site, sizes, key="card").json()
    url, own = upload["files"][0]["url"], f"{site.v1}/uploads/{upload['id']}"
    assert site.api.put(f"{own}/files/1", data=b"notes").status_code == 404

    with socket.create_connection(("127.0.0.1", urlsplit(site.origin).port)) as connection:
        head = f"PUT {url} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {site.station.token}\r\n"
        connection.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content[:3_500_000])
    eventually(lambda: site.api.get(own).json()["files"][0]["received"] >= 3_000_000)
    again = begin(site, sizes, key="card").json()
    assert (again["id"], begin(site, sizes, key="other card").json()["files"][0]["received"]) == (upload["id"], 0)
    assert "has not all come" in site.api.post(f"{own}/import", json={}).json()["message"]
    gap = site.api.put(f"{site.origin}{url}?offset=4000000", data=b"x")
    assert (gap.status_code, gap.json()["detail"]["received"] <= 3_500_000) == (409, True)
    assert site.api.put(site.origin + url, data=content + b"more").status_code == 413

    offset = again["files"][0]["received"]
    rest = content[offset:]
    tracemalloc.start()
    answer = site.api.put(f"{site.origin}{url}?offset={offset}", data=rest).json()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert answer == {"received": len(content)}
    assert peak_bytes < 10_000_000
    [stored] = tmp_path.rglob("*.mp4")
    assert stored == tmp_path / "footage" / upload["id"] / "files" / "C_" / "_con.mp4"
    assert stored.read_bytes() == content


def test_a_full_disk_and_bad_options_are_refused_and_lose_nothing(site, monkeypatch):
    upload = begin(site, {"a.mp4": 2, "camera.json": 2}).json()
    for file in upload["files"]:
        site.api.put(site.origin + file["url"], data=b"{}")
    start = f"{site.v1}/uploads/{upload['id']}/import"
    for options, cause in [
        ({}, "camera.json is not a camera file"),
        ({"camera": {"fx": 1}}, "camera.json is not a camera file"),
        ({"closed": True, "quality": "live"}, "Only the final mesh"),
        ({"marker_size_m": 15}, "marker_size_m"),
        ({"name": " "}, "blank"),
    ]:
        refusal = site.api.post(start, json=options)
        assert (refusal.status_code, cause in refusal.json()["message"]) == (422, True), refusal.text
    assert site.api.post(start, json={"camera": asdict(CAMERA)}).status_code == 202
    assert site.api.post(start, json={}).status_code == 404

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 * 10**9))
    assert "3.0 GB free, and this needs 5.0 GB" in begin(site, {"a.mp4": 4 * 10**9}).json()["message"]


def test_an_abandoned_upload_is_cleared_but_never_a_missions_footage(site, tmp_path):
    old, fresh, imported = (tmp_path / "footage" / begin(site, {"a.mp4": 1}).json()["id"] for _ in range(3))
    manifest = (imported / "upload.json").read_bytes()
    site.api.put(f"{site.v1}/uploads/{imported.name}/files/0", data=b"x")
    site.api.post(f"{site.v1}/uploads/{imported.name}/import", json={})
    (imported / "upload.json").write_bytes(manifest)  # As a kill just after the job was queued leaves it.
    for folder in (old, imported):
        os.utime(folder / "upload.json", (0, time.time() - ABANDONED_AFTER_S - 1))
    assert [upload.id for upload in Uploads(site.station.missions, site.station.jobs).unfinished()] == [fresh.name]
    assert (old.exists(), len(list(imported.rglob("a.mp4")))) == (False, 1)


def ended(site, job):
    eventually(lambda: site.station.jobs.get(job["id"]).ended_at)
    return site.api.get(f"{site.v1}/jobs/{job['id']}").json()


def test_a_playlist_sent_as_a_video_fails_with_a_cause_and_its_footage_goes_with_the_mission(site, tmp_path):
    real = write_video(tmp_path / "real.ts", [flag()] * 10)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{real}\n#EXT-X-ENDLIST\n"
    job = site.api.post(f"{site.v1}/imports?file=my clip.mp4&quality=live", data=playlist).json()
    assert (job["mission_name"], job["status"]) == ("my clip", "queued")
    assert ended(site, job)["reason"].startswith("my clip.mp4 is not a video that meshpilot reads. Give a video")
    assert site.api.delete(f"{site.v1}/missions/{job['mission_id']}").status_code == 204
    assert [*tmp_path.glob("footage/*"), *tmp_path.glob("jobs/*")] == []


@pytest.mark.parametrize("body", [b"", iter([b"no length"])])
def test_a_one_request_import_needs_a_body_of_known_length(site, body):
    refusal = site.api.post(f"{site.v1}/imports?file=a.mp4", data=body)
    assert (refusal.status_code, refusal.json()["detail"]) == (422, {})
    assert site.api.get(f"{site.v1}/uploads").json() == {"items": []}
