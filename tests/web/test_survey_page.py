"""From an aerial picture to the scan of one building, on the page, with the scripted survey."""

import json

import numpy as np
import pytest
import shapely
from PIL import Image
from playwright.sync_api import expect

from app.station.jobs.kinds import KINDS
from app.station.simulation.top_views import top_view_path
from tests.station.helpers import eventually
from tests.station.pictures import PLACE, WHITE_ROOFS, add_picture, roofs, write_village
from tests.web.accessibility import serious_faults
from tests.web.test_connect_screen import tick_all
from tests.web.test_fly import keep_pressed
from tests.web.test_plan_screen import button, colours, field, middle, plan, press

DRONE_IS_READY = {"drone": "sim:village", "flying": False, "failure": None, "ready": True, "checks": [], "fix": None}


def outlines(site, mission_id=1):
    return site.api.get(f"{site.v1}/missions/{mission_id}/buildings").json()["items"]


def test_a_picture_is_outlined_surveyed_by_three_drones_and_one_building_is_planned(site, page, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "detect", WHITE_ROOFS)
    Image.new("RGB", (8, 8), "olive").save(top_view_path(site.station.data_dir, "village"))
    page.route("**/api/v1/drone?*", lambda route: route.fulfill(json=DRONE_IS_READY))  # No simulator is started.
    page.route("**/api/v1/drone", lambda route: route.fulfill(json=DRONE_IS_READY))
    page.set_viewport_size({"width": 1200, "height": 760})
    page.goto(site.link)
    button(page, "Survey").click()
    expect(page.locator("#plan-routes li")).to_have_count(3)
    page.locator("#plan-opener input").set_input_files(write_village(tmp_path / "Old <b>village.tif"))
    expect(page.locator("#buildings-count")).to_have_text("2 found, 1 doubtful")

    page.locator("#buildings-list").select_option(index=2)
    button(page, "Delete the building").click()
    button(page, "Survey this area").click()
    expect(page.locator("#plan-picture-note")).to_have_text("2 buildings.")
    expect(page.locator("#plan-picture option:checked")).to_have_text("Old <b>village")
    field(page, "Minutes each").fill("6")
    expect(page.locator("[data-figure=share]")).to_have_text("100 %")
    page.get_by_text("Fly it with another app").click()
    with page.expect_download() as download:
        page.locator("#plan-export button").click()
    assert json.loads(download.value.path().read_bytes())["fileType"] == "Plan"

    button(page, "Next: connect").click()
    expect(page.locator("#connect-asked")).to_contain_text("Each drone")
    tick_all(page)
    keep_pressed(page.locator("#connect-start"), until=lambda: site.station.flights.latest)
    rows = page.locator("#fly-drones button")
    expect(rows).to_have_text(["1Surveying90 %30.0 m", "2Surveying80 %40.0 m", "3Surveying70 %50.0 m"])
    expect(page.locator("#fly-map .drone-mark")).to_have_text(["1", "2", "3"])
    expect(page.locator("#fly-buildings")).to_have_text("2 found, 1 doubtful")
    expect(page.locator("#battery b")).to_have_text("70 %")
    rows.nth(1).click()
    expect(page.locator("#fly-commands")).to_contain_text("arm 2")
    eventually(lambda: colours(page, [middle(page.locator("#fly-video canvas"))])[0].argmax() == 1)
    button(page, "Hold drone 2").click()
    expect(page.locator("#state")).to_have_text("The pilot has taken over")
    expect(page.locator("#state-detail")).to_have_text("Drone 2")
    expect(rows.first).to_contain_text("Surveying")
    assert serious_faults(page) == []

    button(page, "Land all").click()
    expect(page.locator("#review-card")).to_contain_text("Resume survey")
    expect(page.locator("#review-buildings-map .route-mark")).to_have_count(3)
    page.locator("#buildings-list").select_option(index=0)
    button(page, "Scan this building").click()
    expect(page.locator("#plan-name")).to_have_value("Building 1 of Survey")
    expect(page.locator("[data-figure=size]")).to_contain_text("9.0")
    expect(page.locator("#plan-next")).to_be_enabled()
    target = shapely.geometry.shape(plan(page)["region"]["features"][0]["geometry"])
    assert plan(page)["drone"] == "sim:village" and target.centroid.coords[0] == pytest.approx(PLACE, abs=1e-6)


def test_a_photo_with_no_place_is_corrected_by_keyboard_and_cannot_be_flown(site, page, tmp_path):
    Image.fromarray(roofs()).save(tmp_path / "hamlet.png")
    add_picture(site.station, tmp_path / "hamlet.png")
    page.goto(site.link)
    page.goto(f"{site.origin}/?#review")
    expect(page.locator("#buildings-note")).to_contain_text("outlined but not flown")
    expect(button(page, "Survey this area")).to_be_disabled()

    page.locator("#buildings-list").focus()
    press(page, "ArrowDown", "Enter")
    expect(button(page, "Move building 1")).to_be_focused()
    beside = middle(button(page, "Move building 1")) + np.array([(40, 40), (40, 160)])
    eventually(lambda: (colours(page, beside).min(axis=1) > 150).tolist() == [True, False])  # It lies on its roof.
    press(page, "Shift+ArrowRight", "Escape", "ArrowDown", "Delete", "Delete", "Control+z")
    button(page, "Draw a building").click()
    press(page, "Enter", "Shift+ArrowDown", "Shift+ArrowRight", "Enter")
    expect(page.locator("#buildings-saved")).to_have_text("Saved")
    assert serious_faults(page) == []

    page.reload()
    expect(page.locator("#buildings-list option")).to_have_text(
        ["Building 1 · 50 %", "Building 2 · drawn", "Building 3 · drawn"]
    )
    moved = shapely.Polygon(outlines(site)[1]["outline"])
    assert moved.bounds == pytest.approx((44, 60, 64, 80), abs=0.5)
