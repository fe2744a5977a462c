"""The main job with nothing scripted: the browser, the station, the flight and the simulator, in real time."""

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect

from app.station.flights.process import PROGRAM
from tests.station.helpers import eventually

pytestmark = pytest.mark.realtime

_WHOLE_SCAN_S = 900


def triangles(page, view):
    return int(page.locator(f"{view} canvas").get_attribute("data-triangles") or 0)


def test_a_shed_is_planned_checked_flown_watched_and_downloaded(serve, page):
    site = serve(PROGRAM)

    def mission():
        return site.api.get(f"{site.v1}/missions/1").json()

    def wait_for(look):
        def seen():
            page.wait_for_timeout(500)
            assert (now := mission())["status"] in ("running", "complete"), now["reason"]
            return look()

        return eventually(seen, _WHOLE_SCAN_S)

    page.goto(site.link)
    page.get_by_role("button", name="Next: connect").click()
    expect(page.locator("#connect-why")).to_contain_text("checklist")
    for box in page.locator("#connect-asked input").all():
        box.check()
    expect(page.locator("#connect-start")).to_be_enabled()
    page.locator("#connect-start").hover()
    page.mouse.down()
    expect(page.locator("#fly-screen")).to_be_visible()
    page.mouse.up()

    wait_for(lambda: "takeoff" in page.locator("#fly-screen").text_content())
    first = wait_for(lambda: triangles(page, "#fly-model"))
    page.reload()
    wait_for(lambda: triangles(page, "#fly-model") > 1.2 * first)
    wait_for(page.locator("#fly-grades").is_visible)
    first_coverage = mission()["coverage"]

    wait_for(page.locator("#review-screen").is_visible)
    wait_for(lambda: triangles(page, "#review-view") == mission()["report"]["triangles"])
    assert 0 <= first_coverage < mission()["coverage"]
    page.get_by_role("tab", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Textured mesh").click()
    mesh = trimesh.load_mesh(download.value.path(), "glb")
    assert mesh.visual.kind == "texture"
    x_m, up_m, z_m = mesh.vertices.T
    walls = (up_m > 0.5) & (np.hypot(x_m - 6, z_m) < 3)
    assert [np.median(x_m[walls]), np.median(z_m[walls])] == pytest.approx([6, 0], abs=1.2)
    assert 1.5 < up_m[walls].max() < 3
