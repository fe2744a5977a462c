import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import shapely
from PIL import Image
from playwright.sync_api import expect

from app.geometry.geodesy import Takeoff
from app.sim.scenes.catalogue import build_scene
from app.station.simulation.top_views import top_view_path
from tests.formats.maps import encoded, spotted, write_geotiff
from tests.station.helpers import eventually
from tests.web.accessibility import serious_faults

PLACE = -1.8262, 51.1789


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, label):
    return page.locator("#plan-screen").get_by_label(label, exact=True)


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_target(page, length, width):
    expect(page.locator("[data-figure=size]")).to_have_text(f"{length} \N{MULTIPLICATION SIGN} {width} m")


def plan(page):
    return json.loads(page.evaluate("localStorage['meshpilot.plan']"))


def shapes_m(page):
    """By role, in the mission frame, as the station would read them."""
    *polygons, point = plan(page)["region"]["features"]
    takeoff = Takeoff(*point["geometry"]["coordinates"], point["properties"]["heading"])
    outlines = {each["properties"]["role"]: np.array(each["geometry"]["coordinates"][0]) for each in polygons}
    return {role: shapely.Polygon(takeoff.to_mission(outline)) for role, outline in outlines.items()}


def colours(page, pixels):
    picture = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), dtype=int)
    return np.array([picture[round(y), round(x)] for x, y in pixels])


def test_a_plan_is_drawn_on_the_simulated_scene_refused_mended_and_saved(site, page):
    top_view_path(site.station.data_dir, "shed").unlink(missing_ok=True)
    page.goto(site.link)
    expect_target(page, 5.0, 5.0)
    assert plan(page)["target"] == {"ahead_m": 6, "left_m": 0, "radius_m": 2.5}
    field(page, "Heading, °").fill("70")
    button(page, "Show the whole plan").click()
    expect(page.locator("#plan-outlook")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".scene-picture")).to_be_visible()
    origin = middle(button(page, "Take-off point"))
    ahead = (middle(button(page, "Move Target")) - origin) / 6

    def at(ahead_m, left_m):
        return origin + ahead_m * ahead + left_m * np.array([ahead[1], -ahead[0]])

    barrels = [part.corners_m[..., :2].reshape(-1, 2) for part in build_scene("shed", 0).clutter if is_blue(part)]
    lids = [at(*(barrel.min(axis=0) + barrel.max(axis=0)) / 2) for barrel in barrels]
    assert len(lids) >= 4
    eventually(lambda: all(blue > 1.5 * red for red, _, blue in colours(page, lids)))

    button(page, "Draw Target").click()
    button(page, "Polygon").click()
    for corner in [(4, -2), (8, -2), (8, 2), (4, 2), (4, -2)]:
        page.mouse.click(*at(*corner))
    assert shapes_m(page)["target"].bounds == pytest.approx((4, -2, 8, 2), abs=0.1)
    drag(page, at(4, -2), at(10, 0))
    expect(page.locator("#plan-reason")).to_contain_text("crosses itself")
    expect(button(page, "Next: connect")).to_be_disabled()
    assert middle(page.locator(".fault-mark")) == pytest.approx(at(8, 2 / 3), abs=4)
    press(page, "Control+z")
    expect(button(page, "Next: connect")).to_be_enabled()

    button(page, "Draw No-fly").press("Enter")
    button(page, "Rectangle").press("Enter")
    press(page, *["Shift+ArrowUp"] * 4, "Enter", "Shift+ArrowUp", "Shift+ArrowRight", "Shift+ArrowRight", "Enter")
    button(page, "Add a corner after corner 3").press("Shift+ArrowUp")
    expect(button(page, "Corner 4")).to_be_focused()
    zone = shapes_m(page)["no-fly"]
    assert (len(zone.exterior.coords), zone.area) == (6, pytest.approx(80 * 60 / (ahead @ ahead), rel=0.05))
    expect(page.locator("#plan-notes")).to_contain_text("no-fly zone cuts")

    field(page, "Name").fill("<i>Shed</i>")
    field(page, "Stand-off, m").fill("2.5")
    button(page, "Save").click()
    expect(page.locator("#plan-save-state")).to_have_text("Saved")
    saved = plan(page)
    page.reload()
    expect(field(page, "Detail, mm a pixel")).to_have_value("2.7")
    button(page, "New").click()
    assert "region" not in plan(page)
    button(page, "Open").click()
    expect(page.locator("#plan-saved")).to_contain_text("<i>Shed</i>")
    assert serious_faults(page) == []
    page.locator("#plan-saved li > button").click()
    expect(page.locator("#plan-save-state")).to_have_text("Saved")
    assert plan(page) == saved

    boxed = "({app}) => { app.plan = {...app.plan, region: undefined, target: {ahead_m: 7, left_m: 1, radius_m: 2}}; }"
    page.evaluate(f"import('/static/js/app.js').then({boxed})")
    expect(field(page, "Ahead, m")).to_have_value("7")
    assert shapes_m(page)["no-fly"].equals_exact(zone, 1e-3)


def is_blue(part):
    red, _, blue = part.tint.mean(axis=(0, 1))
    return blue > 2 * red and part.corners_m[..., 2].max() < 1.2


@pytest.fixture
def tile_server():
    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(encoded(Image.new("RGB", (256, 256), (0, 200, 0))))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_real_site_is_planned_on_base_maps_from_a_file(serve, page, tile_server, tmp_path):
    url = f"http://127.0.0.1:{tile_server.server_port}/{{z}}/{{x}}/{{y}}.png"
    page.add_init_script("""localStorage['meshpilot.plan'] ??= '{"drone": "tello://127.0.0.1:9"}'""")
    page.goto(serve(tile_url=url, tile_attribution="<b>Our</b> survey").link)
    expect(page.locator(".leaflet-control-attribution")).to_have_text("<b>Our</b> survey")
    expect(button(page, "Box it in the video")).to_be_enabled()
    eventually(lambda: colours(page, [(500, 300)])[0, 1] > 120)
    field(page, "Ahead, m").fill("8")
    late = []
    page.route("**/plans/check", lambda route: late.append(route), times=1)
    field(page, "Across, m").fill("5")
    eventually(lambda: page.title() and late)  # Playwright hands over a route only during a call.
    field(page, "Across, m").fill("3")
    late[0].continue_()
    expect_target(page, 3.0, 3.0)

    page.locator("#plan-add-map-file").set_input_files(write_geotiff(tmp_path / "field.tif", spotted(300), PLACE))
    expect(page.locator("#plan-notes")).to_contain_text("only a guess")
    field(page, "Latitude, longitude").fill("51°10'44.04\"N 1°49'34.32\"W")
    press(page, "Enter")
    expect(field(page, "Latitude, longitude")).to_have_value("51.178900, -1.826200")
    expect(page.locator("#plan-outlook")).to_have_attribute("aria-busy", "false")
    origin = middle(button(page, "Take-off point"))
    px_per_m = np.linalg.norm(middle(button(page, "Move Target")) - origin) / 8
    across_the_spot = origin + px_per_m * np.array([(-1.15, -0.7), (-0.85, -0.7), (0.85, -0.7), (1.15, -0.7)])
    eventually(lambda: (colours(page, across_the_spot).min(axis=1) > 120).tolist() == [False, True, True, False])

    takeoff = Takeoff(*PLACE, 0)
    boxes = {"<b>Barn</b>": shapely.box(7, -2, 10, 2), "Pond": shapely.box(-9, 4, -6, 9)}
    outlines = {name: shapely.transform(box, takeoff.to_earth).__geo_interface__ for name, box in boxes.items()}
    features = [{"type": "Feature", "properties": {"name": name}, "geometry": each} for name, each in outlines.items()]
    (tmp_path / "farm.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    page.locator("#plan-import-file").set_input_files(tmp_path / "farm.geojson")
    expect(page.locator("#plan-selected")).to_have_text("<b>Barn</b>")
    expect(button(page, "Next: connect")).to_be_disabled()
    assert serious_faults(page) == []
    field(page, "Role").select_option("target")
    page.get_by_role("button", name="Pond no role").click()
    field(page, "Role").focus()
    press(page, *["ArrowDown"] * 3)  # By way of Target and Fence.
    expect_target(page, 4.0, 3.0)
    assert shapes_m(page)["no-fly"].bounds == pytest.approx((-9, 4, -6, 9), abs=0.01)

    page.reload()
    page.get_by_role("button", name="Base map field.tif").click()
    tile_server.shutdown()
    tile_server.server_close()
    page.get_by_role("radio", name="127.0.0.1").check()
    expect(page.locator(".map-status")).to_contain_text("Offline")
    button(page, "Delete field.tif").click()
    button(page, "Delete").click()
    expect(page.get_by_role("radio")).to_have_count(3)
    page.errors[:] = [error for error in page.errors if "ERR_CONNECTION_REFUSED" not in error]
