import io
import re
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from PIL import Image
from playwright.sync_api import expect

from app.formats.regions import read_site
from app.settings import Settings
from app.station.simulated_targets import SCENES
from app.web.server import listen, serving
from tests.station.helpers import REFUSING_DRONE, SCRIPTED_FLIGHT, eventually
from tests.web.gestures import download_mesh, drag, draw_rectangle, map_point, open_plan, take_off, tick_checklist


def colour_shares(locator):
    red, green, blue = np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), dtype=int).T
    return SimpleNamespace(
        red=np.mean((red > 120) & (red > 2 * green) & (red > 2 * blue) & (blue > 20)),
        good=np.mean((blue > 120) & (red < 20)),
        weak=np.mean((red > 150) & (green > 150) & (blue < 100)),
        unseen=np.mean((red > 150) & (green < 130) & (blue < 20)),
    )


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def region_size_m(page):
    expect(page.locator("#region-size")).to_contain_text("m")
    return [float(side) for side in re.findall(r"[\d.]+", page.locator("#region-size").inner_text())]


def forgive(page, expected):
    page.errors[:] = [error for error in page.errors if expected not in error]


def test_a_scan_from_drawing_to_download(site, page):
    open_plan(page, site.link)
    assert "token" not in page.url
    draw_rectangle(page, 2.5, 2)
    expect(page.locator("#start-reason")).to_contain_text("checklist")
    expect(page.locator("#start")).to_be_disabled()
    page.get_by_label("Name").fill("<i>Shed</i>")
    take_off(page)

    expect(page.locator("#state")).to_have_text("Scanning")
    expect(page.locator("#battery")).to_contain_text("87 %")
    expect(page.locator("#commands")).to_contain_text("<b>ok</b>")
    expect(page.locator("#model")).to_have_attribute("data-triangles", "12")
    eventually(lambda: colour_shares(page.locator("#video")).red > 0.5)
    expect(page.locator("#doing")).to_have_text("Ring <b>1</b> of 1")
    expect(page.locator("path.ahead")).to_have_attribute("d", re.compile(r"(L[^L]+){5}"))
    region_m = read_site(site.station.missions.files(site.station.missions.all()[0])["region.geojson"]).region_m
    assert region_m.bounds == pytest.approx((4, -2.5, 8, 2.5), abs=0.2)

    page.get_by_role("button", name="Hold").click()
    expect(page.locator("#state")).to_have_text("Holding")
    commands = page.locator("#commands li").all_text_contents()
    page.reload()
    expect(page.locator("#commands li")).to_have_text(commands)
    expect(page.locator("#model")).to_have_attribute("data-triangles", "12")
    expect(page.locator("path.path")).to_have_attribute("d", re.compile(r"(L[^L]+){10}"))
    expect(page.locator("#coverage")).to_have_text("16 %")
    expect(page.locator("#coverage-legend li")).to_have_text(["Good 4.8 m²", "Weak 7.2 m²", "Unseen 18 m²"])
    eventually(lambda: min((seen := colour_shares(page.locator("#model"))).good, seen.weak, seen.unseen) > 0.003)
    page.get_by_role("switch", name="Colour by coverage").uncheck()
    eventually(lambda: (seen := colour_shares(page.locator("#model"))).red > 0.01 and seen.good + seen.weak < 0.001)
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#state")).to_have_text("Scanning")

    page.get_by_role("button", name="Return").click()
    expect(page.locator("#model")).to_have_attribute("data-kind", "final")
    expect(page.locator("#model")).to_have_attribute("data-triangles", "12")  # Four of them are filled.
    expect(page.locator("#missions")).to_contain_text("<i>Shed</i>")
    expect(page.locator("#battery b")).to_have_text("–")  # noqa: RUF001
    assert trimesh.load_mesh(download_mesh(page), "glb").extents == pytest.approx([3, 2.4, 2])


def test_regions_and_the_takeoff_are_drawn_true_far_from_the_equator(site, page):
    open_plan(page, site.link)
    page.get_by_label("Latitude, longitude").fill("60, 179.99998")
    page.keyboard.press("Enter")
    east_of_takeoff = map_point(page, 3, -6)
    drag(page, centre(page.get_by_title("Heading")), east_of_takeoff)
    assert float(page.get_by_label("Heading, °").input_value()) == pytest.approx(90, abs=3)

    page.get_by_role("button", name="Circle", exact=True).click()
    for place_m in [(0, 0), (2, 0)]:
        page.mouse.click(*map_point(page, *place_m))
    assert region_size_m(page) == pytest.approx([4, 4], abs=0.3)

    page.get_by_role("button", name="Polygon").click()
    for place_m in [(-2, -1), (3, -1), (3, 1), (-2, 1), (-2, -1)]:
        page.mouse.click(*map_point(page, *place_m))
    expect(page.locator("#start-reason")).to_contain_text("checklist")
    assert region_size_m(page) == pytest.approx([5, 2], abs=0.3)

    drag(page, centre(page.get_by_title("Take-off point")), map_point(page, 0, 0))
    expect(page.locator("#start-reason")).to_contain_text("The take-off point is 0.0 m from the region")
    forgive(page, "422")


def test_the_estimate_follows_the_scene_the_detail_and_the_height(site, page):
    open_plan(page, site.link)
    page.get_by_text("Circle the simulated target").click()
    expect(page.locator("#flight-time")).to_contain_text("1 battery")
    expect(page.locator("#plan-notes")).to_contain_text("presumes a target 2.5 m tall")
    page.get_by_role("checkbox").first.check()
    page.get_by_label("Detail").fill("2")
    expect(page.get_by_role("checkbox").first).not_to_be_checked()
    expect(page.get_by_label("Stand-off")).to_have_value("1.8")
    page.get_by_label("Target height").fill("9")
    expect(page.locator("#plan-notes")).to_contain_text("The top 3.3 m of the target")
    expect(page.locator("#flight-time")).to_contain_text("batteries")
    page.get_by_label("Drone", exact=True).select_option("sim:u-house")
    side_m = 2 * SCENES["u-house"].region_radius_m
    expect(page.locator("#region-size")).to_contain_text(f"{side_m:.1f} m")


def test_a_flight_needs_a_second_press_can_be_resumed_and_names_why_it_failed(site, page):
    open_plan(page, site.link)
    page.get_by_text("Circle the simulated target").click()
    tick_checklist(page)
    page.locator("#start").dblclick()
    page.locator("#start").focus()
    for key in ["Enter", "Enter"]:
        page.keyboard.press(key)
    assert site.station.missions.all() == []

    page.locator("#start").focus()
    for key in ["Enter", "Shift+Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#land")).to_be_enabled()
    page.get_by_role("button", name="Plan").click()
    expect(page.locator("#start-reason")).to_contain_text("still running")
    page.get_by_role("button", name="Land").click()
    expect(page.locator("#state")).to_have_text("Scan ended early")

    page.get_by_role("button", name="Review").click()
    expect(page.locator("#result")).to_contain_text(re.compile("The operator asked.*swaps the battery"))
    page.get_by_role("button", name="Resume scan").click()
    expect(page.locator("#resume-scan")).to_be_disabled()
    take_off(page, "Resume scan")
    expect(page.locator("#coverage")).to_have_text("80 %")
    page.get_by_role("button", name="Return").click()
    expect(page.locator("#result")).to_contain_text("Complete")
    expect(page.get_by_role("button", name="Resume scan")).to_have_count(0)

    page.get_by_role("button", name="Plan").click()
    site.post_mission(drone=REFUSING_DRONE)
    expect(page.locator("#state")).to_have_text("Scan failed")
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#result")).to_contain_text("The drone does not answer. Join its Wi-Fi.")
    expect(page.locator("#model-note")).to_contain_text("left no mesh")
    page.locator("#missions button").last.click()
    expect(page.locator("#model")).to_have_attribute("data-kind", "final")


def test_the_page_says_when_it_has_no_token_or_no_station(tmp_path, page):
    listener = listen("127.0.0.1", 0)
    sockets = []
    page.route_web_socket(re.compile("socket.io"), lambda socket: sockets.append(socket) or socket.connect_to_server())
    with serving(listener, Settings(data_dir=tmp_path), SCRIPTED_FLIGHT) as (_, link):
        page.goto(link.partition("#")[0])
        expect(page.get_by_role("alert")).to_contain_text("Open the link that the station printed")
        open_plan(page, link)
    sockets[-1].close()  # A server in this process cannot hang up as a dying one does.
    expect(page.get_by_role("alert")).to_contain_text("The link to the station is lost")
    expect(page.locator("#start")).to_be_disabled()
    forgive(page, "ERR_CONNECTION_")


def test_tiles_get_their_credit_and_never_the_token(serve, page):
    site = serve(tile_url="https://{s}.tiles.example/{z}/{x}/{y}.png", tile_attribution="© <Mappers>")
    referers = []

    def answer(route):
        referers.append(route.request.headers.get("referer"))
        route.fulfill(content_type="image/svg+xml", body='<svg xmlns="http://www.w3.org/2000/svg"/>')

    page.route(re.compile(r"tiles\.example"), answer)
    open_plan(page, site.link)
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
    expect(page.locator(".leaflet-control-attribution")).to_have_text("© <Mappers>")
    assert set(referers) == {f"{site.origin}/"}
