"""A Go to on the page, from Plan to Review, with the scripted flight."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from app.messages import NetworkView
from app.station.simulation.scenes import PLACES
from app.station.simulation.top_views import top_view_path
from tests.station.helpers import LATE_DRONE, eventually
from tests.station.scripted_goto import picture
from tests.web.accessibility import serious_faults
from tests.web.test_fly import keep_pressed
from tests.web.test_plan_screen import button, colours, drag, field, middle, plan, press


def test_a_goal_is_clicked_refused_flown_to_and_reviewed(site, page):
    for name in PLACES:
        Image.new("RGB", (8, 8)).save(top_view_path(site.station.data_dir, name))
    page.set_viewport_size({"width": 1200, "height": 760})
    page.goto(site.link)
    button(page, "Go to").click()
    expect(page.locator("[data-figure=distance]")).to_have_text("26.0 m")
    assert (plan(page)["drone"], plan(page)["goal_m"]) == ("sim:maze", [26, 0, 1.2])

    origin = middle(button(page, "Take-off point"))
    px_per_m = np.linalg.norm(middle(button(page, "Move the goal")) - origin) / 26

    def at(ahead_m, left_m):
        return origin - px_per_m * np.array([left_m, ahead_m])

    page.mouse.click(*at(12, 4))
    assert plan(page)["goal_m"] == pytest.approx([12, 4, 1.2], abs=0.2)
    button(page, "Draw No-fly").click()
    drag(page, at(10, 6), at(14, 2))
    expect(page.locator("#plan-reason")).to_contain_text("goal is in a no-fly zone")
    expect(page.locator("#plan-next")).to_be_disabled()
    button(page, "Delete No-fly zone 1").click()
    button(page, "Move the goal").focus()
    press(page, "Shift+ArrowRight")
    assert plan(page)["goal_m"] == pytest.approx([12, 4 - 40 / px_per_m, 1.2], abs=0.3)

    field(page, "Sensing").select_option("rig")
    expect(page.locator("#plan-goals button")).to_have_text(["Suggested: 7 m ahead", "Suggested: 7 m left"])
    for label, typed in {
        "Goal ahead, m": "16",
        "Goal left, m": "-5",
        "Goal height, m": "2",
        "Heading, °": "90",
    }.items():
        field(page, label).fill(typed)
    expect(page.locator("[data-figure=goal]")).to_have_text("16 m ahead, 5 m right")
    assert serious_faults(page) == []

    button(page, "Next: connect").click()
    expect(page.locator("#connect-why")).to_contain_text("4 to go")
    for box in page.locator("#connect-asked input").all():
        box.check()
    keep_pressed(page.locator("#connect-start"), until=lambda: site.station.flights.latest)
    expect(page.locator("#fly-straight")).to_have_text("5.0 m")

    page.reload()
    expect(page.locator("#state")).to_have_text("Travelling")
    expect(page.locator("#fly-networks figcaption:visible")).to_have_text(
        ["LeftFree", "FrontObstacle", "RightFree", "BackFree"]
    )
    expect(page.locator("#fly-planner dd:visible")).to_have_text(["5.0 m", "3.0 m"])
    expect(page.locator("#fly-doing")).to_have_text("Looking <b>round</b>")
    assert page.locator("#fly-coverage, #fly-reward, #fly-model, #fly-video").filter(visible=True).count() == 0
    assert serious_faults(page) == []

    page.locator("#hold").click()
    page.locator("#resume").click()
    expect(page.locator("#review-card")).to_contain_text("reached its goal")
    expect(page.locator("#review-report")).to_contain_text("21.0 m")
    expect(page.locator(".mission-words")).to_contain_text("Go to ·")
    takeoff, goal = (middle(page.locator(f"#review-map .{mark}")) for mark in ("arrow", "goal"))
    metre_px = (goal - takeoff) / (16, 5)  # The drone faced east, so its right is down the screen.
    free, wall, unseen = colours(page, takeoff + metre_px * np.array([(8, 0.8), (8, 1.75), (8, 4)]))
    assert free[2] > 120 > free[0] and wall[0] > 180 > wall[2] and unseen.max() < 80

    site.post_mission(drone=LATE_DRONE)
    expect(page.locator("#fly-coverage")).to_be_visible()
    expect(page.locator("#fly-networks")).to_be_hidden()

    def alarm_shows():
        site.station.flights.latest.hear(NetworkView("drones", picture("white"), "A drone is near", alarming=True))
        return page.get_by_text("A drone is near").is_visible()

    eventually(alarm_shows)
    expect(page.locator("#fly-map .floor-plan, #fly-map .goal")).to_have_count(0)
