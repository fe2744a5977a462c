"""The main job with nothing scripted: the browser, the station, the flight and the simulator, in real time."""

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect

from app.station.flight_process import SCAN_PROGRAM
from tests.station.helpers import eventually
from tests.web.gestures import download_mesh, draw_rectangle, open_plan, take_off, triangles

pytestmark = pytest.mark.realtime

_WHOLE_SCAN_S = 900


def test_a_shed_is_drawn_round_flown_watched_and_downloaded(serve, page):
    site = serve(SCAN_PROGRAM)

    def wait_for(look):
        def seen():
            page.wait_for_timeout(500)
            [mission] = site.station.missions.all()
            assert mission.status in ("running", "complete"), mission.reason
            return look()

        return eventually(seen, _WHOLE_SCAN_S)

    open_plan(page, site.link)
    draw_rectangle(page, 2.2, 2.2)
    take_off(page)
    expect(page.locator("#flight")).to_be_visible()

    wait_for(lambda: page.locator("#video").evaluate("video => video.naturalWidth"))
    wait_for(lambda: "takeoff" in page.locator("#commands").text_content())
    first = wait_for(lambda: triangles(page))
    wait_for(lambda: triangles(page) > 1.2 * first)
    assert page.locator("#model").get_attribute("data-kind") == "live"
    wait_for(lambda: page.locator("#coverage-legend").is_visible())
    first_coverage = site.api.get(f"{site.v1}/missions/1").json()["coverage"]

    wait_for(lambda: page.locator("#state").text_content() == "Scan complete")
    expect(page.locator("#model")).to_have_attribute("data-kind", "final")
    assert 0 <= first_coverage < site.api.get(f"{site.v1}/missions/1").json()["coverage"]
    mesh = trimesh.load_mesh(download_mesh(page), "glb")
    assert mesh.visual.kind == "texture"
    x_m, up_m, z_m = mesh.vertices.T
    walls = (up_m > 0.5) & (np.hypot(x_m - 6, z_m) < 3)
    assert [np.median(x_m[walls]), np.median(z_m[walls])] == pytest.approx([6, 0], abs=1.2)
    assert 1.5 < up_m[walls].max() < 3
