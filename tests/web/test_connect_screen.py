import pytest
from playwright.sync_api import expect

from tests.web.accessibility import serious_faults

EDIT_IN_ANOTHER_TAB = """() => {
  const key = "meshpilot.plan";
  localStorage[key] = JSON.stringify({ ...JSON.parse(localStorage[key]), height_m: 2.4 });
  dispatchEvent(new StorageEvent("storage", { key }));
}"""


def tick_all(page):
    for box in page.locator("#connect-asked input").all():
        box.check()


def test_a_target_is_boxed_the_checklist_is_ticked_and_the_drone_takes_off(site, page):
    page.goto(site.link)
    page.goto(f"{site.origin}/?#connect")
    start, why = page.locator("#connect-start"), page.locator("#connect-why")
    expect(page.locator("#connect-guide [data-verdict=good]").first).to_be_visible()

    page.get_by_role("button", name="Box the target").click()
    frame = page.locator("#connect-frame").bounding_box()
    page.mouse.move(frame["x"] + 0.2 * frame["width"], frame["y"] + 0.3 * frame["height"])
    page.mouse.down()
    page.mouse.move(frame["x"] + 0.75 * frame["width"], frame["y"] - 10)
    page.mouse.up()
    page.get_by_role("button", name="Bottom right corner").press("Shift+ArrowRight")
    page.get_by_label("What you know").select_option("height")
    page.get_by_label("In metres").fill("4.5")
    expect(page.locator("#connect-found")).to_contain_text("top is out of the picture")
    page.get_by_label("What you know").select_option("distance")
    expect(page.locator("#connect-found")).to_contain_text("4.5 m away")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Use this target").click()

    expect(why).to_contain_text("checklist: 5 to go")
    tick_all(page)
    page.reload()
    expect(start).to_be_enabled()
    page.evaluate("import('/static/js/app.js').then(({app}) => { app.plan = {...app.plan, height_m: 2.2}; })")
    expect(why).to_contain_text("checklist: 5 to go")
    tick_all(page)
    page.evaluate(EDIT_IN_ANOTHER_TAB)
    expect(why).to_contain_text("checklist: 5 to go")
    tick_all(page)
    page.get_by_label("I fly by hand").check()
    expect(start).to_be_enabled()
    start.hover()
    page.mouse.down()
    expect(page.locator("#fly-screen")).to_be_visible()
    page.mouse.up()

    request = site.api.get(f"{site.v1}/missions/1").json()["request"]
    assert request["manual"] and request["height_m"] == 2.4
    assert request["target"] == pytest.approx({"ahead_m": 6, "left_m": 0, "radius_m": 2.6}, abs=0.4)
    assert page.locator("#connect-asked input:checked").count() == 0
