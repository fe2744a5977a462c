"""What leaves a station, by its page and its API, and what a client and another station make of it."""

import io
import re
import zipfile

import numpy as np
import PIL.Image
import pytest
import requests
from playwright.sync_api import expect

from app.missions.review.measuring import measure
from app.settings import Settings
from app.web.server import listen, serving
from tests.depth.scenes import Scene, ring, sparse_map
from tests.missions.letter import BLUE, RED, write_result
from tests.station.helpers import add_mission, eventually
from tests.web.accessibility import serious_faults

NAME = "Tür </title><script>alert(1)</script> ../塔"
NOTES = "The key is under the mat."


def places_of(page, rgb):
    """Where the canvas shows a colour, as rows of (x, y) in the page."""
    pixels = np.asarray(PIL.Image.open(io.BytesIO(page.screenshot())).convert("RGB"), np.int16)
    return np.argwhere(np.abs(pixels - rgb).max(axis=2) < 12)[:, ::-1]


def test_a_client_gets_the_model_as_a_page_that_needs_nothing_else(site, page, tmp_path):
    mission = add_mission(site.station, write_result(tmp_path / "result", closed=True, scale_doubt=0.01), name=NAME)
    url = f"{site.v1}/missions/{mission.id}"
    site.api.patch(url, json={"notes": NOTES}).raise_for_status()
    measure(site.station.missions.folder(mission), "height", [(0, 0, 0), (0, 0, 3)], "</script><img src=x>")
    page.goto(site.link)
    page.goto(f"{site.origin}/#review/{mission.id}")
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_role("button", name="Photos and cameras")).to_be_disabled()
    page.get_by_text("Where the drawings are cut").click()
    page.get_by_label("m above the ground").fill("1.2")
    page.get_by_role("button", name="Remove section A").click()
    page.reload()
    page.get_by_role("tab", name="Export").click()
    page.get_by_text("Where the drawings are cut").click()
    expect(page.locator(".cuts input").last).to_have_value("1.2")
    expect(page.locator(".cuts li")).to_have_count(2)
    assert serious_faults(page) == []
    with page.expect_download() as download:
        page.get_by_role("button", name="Model in a web page").press("Enter")
    assert download.value.suggested_filename == "Tür-title-script-alert-1-script-塔-model.html"
    download.value.save_as(saved := tmp_path / "client" / "model.html")
    assert not any(secret in saved.read_text("utf-8") for secret in (site.station.token, tmp_path.name, NOTES))

    assert site.api.get(f"{url}/exports/html").content == saved.read_bytes()
    site.api.patch(url, json={"name": "Barn"}).raise_for_status()
    assert site.api.get(f"{url}/exports/html").status_code == 409
    assert not any(item["url"] for item in site.api.get(f"{url}/exports").json()["items"])

    page.goto("about:blank")
    page.set_viewport_size({"width": 900, "height": 500})
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(saved.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    expect(page.locator("aside")).to_contain_text(re.compile(r"±2\.0\s%.*</script><img src=x>3\.00 ± 0\.07 m", re.S))
    expect(page.locator(".label").first).to_be_visible()
    page.get_by_role("checkbox").uncheck()
    expect(page.locator(".label").first).to_be_hidden()
    red, blue = places_of(page, RED), places_of(page, BLUE)
    assert red[:, 1].mean() < blue[:, 1].mean() and red[:, 0].mean() > blue[:, 0].mean()  # Upright and unmirrored.
    page.get_by_role("button", name="Ruler").click()
    for x, y in (blue[blue[:, 1].argmax()] - (0, 3), red[red[:, 0].argmin()]):
        page.mouse.click(float(x) + 1, float(y))
    apart_m, height_m = map(float, re.findall(r"([\d.]+) m", page.get_by_role("status").inner_text()))
    assert (apart_m, height_m) == pytest.approx((3, 3), abs=0.15)
    page.keyboard.press("Escape")
    for _ in range(3):
        page.keyboard.press("+")
    eventually(lambda: len(places_of(page, RED)) > 1.5 * len(red))
    page.mouse.move(400, 250)
    page.mouse.down()
    page.mouse.move(650, 250)  # Half a turn.
    page.mouse.up()
    eventually(lambda: places_of(page, RED)[:, 0].mean() < places_of(page, BLUE)[:, 0].mean())
    assert serious_faults(page) == []
    assert asked == [saved.as_uri()] and "Permission is hereby granted" in page.locator("pre").text_content()


def test_a_mission_opens_whole_on_another_station(site, tmp_path):
    (map_dir := write_result(tmp_path / "result") / "map").mkdir()
    sparse_map(Scene().film(map_dir, ring(2, turn_rad=0.3))).save(map_dir)
    mission = add_mission(site.station, tmp_path / "result", name=NAME)
    url = f"{site.v1}/missions/{mission.id}"
    site.api.patch(url, json={"notes": NOTES}).raise_for_status()
    measure(site.station.missions.folder(mission), "height", [(0, 0, 0), (0, 0, 3)])
    archive = site.api.get(site.origin + site.api.get(f"{url}/exports").json()["archive"]["url"])
    assert zipfile.ZipFile(io.BytesIO(archive.content)).testzip() is None

    with serving(listen("127.0.0.1", 0), Settings(data_dir=tmp_path / "other")) as (other, link):
        v1, token = f"{link.partition('/#')[0]}/api/v1", {"Authorization": f"Bearer {other.token}"}
        job = requests.post(f"{v1}/imports?file=a.meshpilot.zip", archive.content, headers=token).json()
        eventually(lambda: other.jobs.get(job["id"]).ended_at)
        for part in ("", "/measurements", "/model", "/timeline", "/plan"):
            moved = requests.get(f"{v1}/missions/{job['mission_id']}{part}", headers=token)
            assert moved.ok and moved.json() == site.api.get(url + part).json()


def test_a_mission_with_no_model_offers_only_its_archive(site, tmp_path):
    mission = add_mission(site.station, write_result(tmp_path / "result", status="failed"))
    url = f"{site.v1}/missions/{mission.id}"
    assert not site.api.get(f"{url}/exports").json()["has_model"]
    assert site.api.post(f"{url}/exports", json={"format": "obj"}).status_code == 409
    assert site.api.get(f"{url}/exports/fbx").status_code == 404
    assert site.api.get(f"{url}/archive").ok
    site.station.missions.reopen(mission.id)
    assert site.api.get(f"{url}/archive").status_code == 409
