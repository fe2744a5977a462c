"""The Fly screen, the top bar and the flight's routes, with the scripted flight."""

import io
import re
from base64 import b64decode
from itertools import groupby

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from app.messages import MeshChunk
from app.station.flights.scene import Lane
from tests.station.helpers import eventually, shown
from tests.web.accessibility import serious_faults

GAMEPAD = """() => {
  window.pad = { connected: true, mapping: "standard", axes: [0, 0, 0, 0], polls: 0 };
  navigator.getGamepads = () => (pad.polls++, [null, pad]);
}"""


def printed(site, start):
    """What the flight heard."""
    lines = (site.station.flights.latest.folder / "flight.log").read_text().splitlines()
    return [line.removeprefix(start).partition(" because")[0] for line in lines if line.startswith(start)]


def shares_of_colour(canvas):
    data = canvas.evaluate("canvas => canvas.toDataURL()").partition(",")[2]
    red, green, blue = np.asarray(Image.open(io.BytesIO(b64decode(data))).convert("RGB"), int).T
    return {
        "red": np.mean((red > 120) & (red > 2 * green) & (red > 2 * blue) & (blue > 20)),
        "points": np.mean((red < 120) & (green > 180) & (blue > 200)),
        "good": np.mean((blue > 120) & (red < 20)),
    }


def keep_pressed(button, until):
    button.focus()
    button.page.keyboard.down("Space")
    eventually(lambda: button.page.wait_for_timeout(50) or until())
    button.page.keyboard.up("Space")


def test_a_flight_is_watched_reloaded_steered_taken_over_and_cut(site, page):
    page.set_viewport_size({"width": 820, "height": 1180})
    page.goto(site.link)
    expect(page.locator("#state")).to_have_text("Ready")
    land_box = page.locator("#land").bounding_box()
    site.api.headers["Meshpilot-Client"] = page.evaluate("import('/static/js/api.js').then(api => api.client)")
    site.post_mission(name="<i>Shed</i>")

    model, video = page.locator("#fly-model canvas"), page.locator("#fly-video canvas")
    expect(page.locator("#fly-name")).to_have_text("<i>Shed</i>")
    expect(page.locator("#battery")).to_contain_text("87 %")
    expect(page.locator("#fly-doing")).to_have_text("Ring <b>1</b> of 1")
    expect(page.locator("#fly-map path.ahead")).to_have_attribute("d", re.compile(r"(L[^L]+){5}"))
    expect(page.locator("#fly-coverage")).to_have_text("16 %")
    expect(page.locator("#fly-trace polyline")).to_have_attribute("points", re.compile(r"(\S+ ){3}"))
    page.locator("#hold").click()
    expect(page.locator("#state")).to_have_text("Holding")
    page.get_by_role("button", name="Enlarge video").click()
    eventually(lambda: (seen := shares_of_colour(video))["red"] > 0.5 and seen["points"] > 0.001)
    page.get_by_role("button", name="Tracked points").click()
    parts = ["#fly-commands", "#fly-planner", "#fly-coverage", "#fly-holder"]
    before = [page.locator(part).text_content() for part in parts]
    assert "<b>ok</b>" in before[0] and "Ease in" in before[1] and before[2:] == ["16 %", "This browser"]

    page.reload()
    for part, text in zip(parts, before, strict=True):
        expect(page.locator(part)).to_have_text(text)
    expect(model).to_have_attribute("data-triangles", str(len(shown(site.station, MeshChunk, Lane.MESH))))
    expect(page.locator("#fly-video")).to_have_attribute("data-place", "large")
    eventually(lambda: (seen := shares_of_colour(video))["red"] > 0.5 and seen["points"] == 0)
    eventually(lambda: shares_of_colour(model)["good"] > 0.001)
    expect(page.locator("#fly-grades li")).to_have_text(["Good 4.8 m²", "Weak 7.2 m²", "Unseen 18 m²"])

    def heard(sticks):
        eventually(lambda: page.wait_for_timeout(50) or printed(site, "sticks: ")[-1:] in sticks)

    page.get_by_role("button", name="Take the sticks").click()
    expect(page.locator("#fly-sticks")).to_be_visible()
    assert serious_faults(page) == []
    page.keyboard.down("w")
    expect(page.locator("#fly-sticks-note")).to_contain_text("Stopped by the ceiling")
    page.evaluate("dispatchEvent(new Event('blur'))")
    heard([["0 0 0 0"], ["silent"]])
    page.keyboard.up("w")
    page.locator("#fly-right-stick").hover(position={"x": 84, "y": 6})
    page.mouse.down()
    heard([["1 0 0 0"]])
    page.mouse.up()
    page.evaluate(GAMEPAD)
    eventually(lambda: page.evaluate("pad.polls > 1"))  # Its sticks count once they have been seen centred.
    page.evaluate("pad.axes[0] = 1")
    heard([["0 0 0 -1"]])
    page.evaluate("pad.connected = false")
    page.keyboard.down("ArrowLeft")
    heard([["0 1 0 0"]])
    page.route("**/sticks", lambda route: None)  # As when the tablet's Wi-Fi stalls.
    heard([["silent"]])
    page.keyboard.up("ArrowLeft")
    page.keyboard.press("Escape")
    expect(page.locator("#state")).to_have_text("Holding")

    other = page.context.new_page()
    other.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    other.goto(site.link)
    expect(other.locator("#watching")).to_be_visible()
    expect(other.locator("#fly-holder")).to_have_text("Another browser")
    expect(other.locator(":is(.orders, #fly-emergency) button:enabled")).to_have_text(["Hold", "Land"])
    keep_pressed(other.locator("#fly-take-over"), until=other.locator("#watching").is_hidden)
    expect(page.locator("#alert")).to_contain_text("has taken control")
    expect(page.locator("#resume")).to_be_disabled()
    assert page.locator("#land").bounding_box() == land_box
    other.close()
    page.get_by_role("button", name="Take control").click()
    page.locator("#resume").click()
    expect(page.locator("#state")).to_have_text("Scanning")

    page.locator("#fly-cut").click()
    keep_pressed(page.locator("#fly-cut"), until=lambda: "emergency" in printed(site, "order: "))
    expect(page.locator("#state")).to_have_text("Scan ended early")
    orders = [order for order, _ in groupby(printed(site, "order: "))]  # Hold goes by two ways at once.
    assert orders == ["hold", "manual", "hold", "resume", "emergency"]


def test_only_stopping_is_for_everyone_and_the_cut_needs_its_confirmation(site):
    url, watcher = f"{site.v1}/missions/{site.post_mission().json()['id']}", {"Meshpilot-Client": "watcher"}

    def order(name, **more):
        return site.api.post(f"{url}/orders", json={"order": name}, **more).status_code

    def steer(stamp_s, **more):
        return site.api.put(f"{url}/sticks", json={"stamp_s": stamp_s, "forward": 1}, **more)

    eventually(lambda: site.api.get(f"{url}/flight").json()["status"])
    assert [order(name, headers=watcher) for name in ("resume", "return", "manual", "hold")] == [409, 409, 409, 202]
    assert steer(0, headers=watcher).status_code == 409
    assert site.api.post(f"{url}/emergency", json={"drop_confirmed": True}, headers=watcher).status_code == 409
    for body in ({}, {"drop_confirmed": False}, {"drop_confirmed": "true"}, {"drop_confirmed": 1}):
        assert site.api.post(f"{url}/emergency", json=body).status_code == 422
    assert (order("emergency"), order("manual")) == (422, 202)
    eventually(lambda: steer(steer(0).json()["clock_s"]) and "1 0 0 0" in printed(site, "sticks: "))

    assert site.api.put(f"{url}/control", headers=watcher).json() == {"holder": "watcher"}
    assert (order("return"), order("land")) == (409, 202)
    eventually(lambda: not site.api.get(f"{url}/flight").json()["flying"])
    assert (order("land"), order("hold")) == (202, 409)
    assert printed(site, "order: ") == ["hold", "manual", "land"]
