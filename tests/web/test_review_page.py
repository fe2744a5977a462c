import math
import re

import pytest
from playwright.sync_api import expect

from app.store.models import MissionStatus
from tests.missions.filmed_letter import write_filmed, write_two_flights
from tests.missions.letter import write_result
from tests.station.helpers import add_mission
from tests.web.accessibility import serious_faults

# The box round the letter's red and blue, on the page, once it has the proportions that are asked for.
_LETTER_BOX = """(aspect) => {
  const canvas = document.querySelector("#review-view canvas"), frame = canvas.getBoundingClientRect();
  if (canvas.width !== canvas.clientWidth) return null;
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
  for (let at = 0; at < data.length; at += 4) {
    if (Math.abs(data[at] - data[at + 2]) < 150) continue;
    const x = (at / 4) % canvas.width, y = Math.floor(at / 4 / canvas.width);
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + 1), Math.max(bottom, y + 1)];
  }
  const isSettled = Math.abs((right - left) / (bottom - top) / aspect - 1) < 0.015;
  return isSettled && [frame.left + left, frame.top + top, right - left];
}"""


def face_the_letter(page, height=3):
    """Gives the pixel of a place on the F's front, which is 2 wide."""
    press(page, "Front")
    left, top, width = page.wait_for_function(_LETTER_BOX, arg=2 / height, polling=100).json_value()
    return lambda x, z: (left + x * width / 2, top + (3 - z) * width / 2)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def value_of(page, name, unit):
    figure = page.locator("#review-measurements li", has_text=name).locator("b")
    expect(figure).to_have_text(re.compile(rf"^[\d.]+ ± [\d.]+ {unit}$"))
    return float(figure.inner_text().split()[0])


def test_a_model_with_no_scale_is_measured_taped_cropped_and_reloaded(site, page, tmp_path):
    mission = add_mission(site.station, write_result(tmp_path / "result", scale_source=None), kind="import")
    page.goto(site.link)
    page.get_by_role("link", name="Review").click()
    expect(page.locator("#review-view canvas")).to_have_attribute("data-triangles", "36")
    assert page.url.endswith(f"#review/{mission.id}")
    expect(page.locator("#review-view")).to_contain_text("No scale")
    page.get_by_role("tab", name="Measure").click()
    at = face_the_letter(page)

    press(page, "Distance")
    page.mouse.click(*at(1.5, 0.5))
    expect(page.locator("#review-ask")).to_have_text("There is no surface there.")
    page.mouse.click(*at(0.2, 1))
    press(page, "Undo point")
    page.mouse.click(*at(0.2, 0.3))
    page.mouse.move(*at(0.2, 2.3))
    expect(page.locator("#review-labels")).to_have_text(re.compile(r"^(1\.9[89]|2\.0[012]) units$"))
    page.mouse.click(*at(1.8, 2.8))
    assert value_of(page, "Distance 1", "units") == pytest.approx(math.hypot(1.6, 2.5), rel=0.01)

    press(page, "Area")
    for corner in [(0.6, 2.65), (1.9, 2.65), (1.9, 2.95), (0.6, 2.95), (0.6, 2.65)]:
        page.mouse.click(*at(*corner))
    assert value_of(page, "Area 2", "units²") == pytest.approx(1.3 * 0.3, rel=0.05)
    press(page, "Rename: Area 2")
    page.keyboard.type("<b>Sign</b>\n")

    press(page, "I taped this: Distance 1")
    page.keyboard.type(f"{2 * math.hypot(1.6, 2.5):.3f}\n")
    assert value_of(page, "<b>Sign</b>", "m²") == pytest.approx(4 * 1.3 * 0.3, rel=0.05)
    assert serious_faults(page) == []

    page.reload()
    assert value_of(page, "Distance 1", "m") == pytest.approx(2 * math.hypot(1.6, 2.5), abs=0.001)
    at = face_the_letter(page)
    page.get_by_role("button", name="Height", exact=True).press("Enter")
    page.mouse.move(*at(0.2, 1))
    page.mouse.down()
    page.mouse.move(*at(0.2, 1.3), steps=2)
    page.mouse.up()
    expect(page.locator("#review-ask")).to_have_text("Pick the foot.")  # A drag is no click.
    at = face_the_letter(page)
    page.locator("#review-view canvas").focus()
    for key in ["ArrowUp"] * 20 + ["Enter"] + ["ArrowUp"] * 25 + ["Enter"]:  # Onto the nose, then 50 pixels up it.
        page.keyboard.press(key)
    assert value_of(page, "Height 3", "m") == pytest.approx(2 * 50 / (at(0, 0)[1] - at(0, 1)[1]), abs=0.03)

    page.get_by_role("tab", name="Crop").click()
    page.get_by_label("Bottom side").fill("0.3")
    face_the_letter(page, height=2.115)  # The slider runs a little beyond the model.
    press(page, "Apply crop")
    expect(page.get_by_role("button", name="Undo crop")).to_be_visible()
    report = site.api.get(f"{site.v1}/missions/{mission.id}").json()["report"]
    assert report["size_m"][2] == pytest.approx(2 * 2.115, rel=0.02)


def test_a_flight_is_replayed_and_every_state_of_a_mission_is_explained(site, page, tmp_path):
    page.goto(site.link)
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("heading", name="No missions yet")).to_be_visible()
    result = write_filmed(tmp_path / "result", closed=True)
    write_two_flights(result)
    flown, damaged = (add_mission(site.station, result, name=name) for name in ("Flown", "Damaged"))
    (site.station.missions.folder(damaged) / "mesh.glb").write_bytes(b"glTF")
    failed = site.station.missions.add("import", "Failed", {})
    site.station.missions.end(failed.id, MissionStatus.FAILED, "The video has no parallax.")

    page.evaluate("dispatchEvent(new Event('focus'))")
    note = page.locator("#review-view .note")
    expect(note).to_contain_text("No model was made")
    page.get_by_role("button", name="Damaged").click()
    expect(note).to_contain_text("mesh.glb is damaged")
    page.get_by_role("button", name="Flown").click()
    expect(page.locator("#review-legend")).to_have_text("Filled, not measured")
    expect(page.locator("#review-replay")).to_be_visible()

    page.mouse.click(*face_the_letter(page)(1, 2.8))
    caption = page.locator("#review-photo-caption")
    expect(caption).to_have_text(re.compile(r"^1 of \d · Frame 0$"))
    press(page, "Next photo")
    expect(caption).to_contain_text("2 of")

    page.get_by_label("Moment").fill("11")
    page.get_by_label("Moment").press("ArrowRight")
    expect(caption).to_have_text("Frame 45")
    expect(page.locator("#review-readings")).to_contain_text(re.compile(r"94 %[^F]*Flight 2 of 2\s*rc 6 0 0 0"))
    page.get_by_label("Speed").select_option("16")
    press(page, "Play")
    expect(page.locator("#review-clock")).to_have_text("0:20 of 0:20")
    page.get_by_label("Style").select_option("points")
    expect(page.locator("#review-view h2")).to_contain_text("24 points")
    page.get_by_label("Style").select_option("coverage")
    expect(page.locator("#review-legend")).to_contain_text("6 or more photos")
    assert serious_faults(page) == []

    site.api.delete(f"{site.v1}/missions/{flown.id}")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(note).to_contain_text("no longer on the station")
    assert all("404" in error for error in page.errors)
    page.errors.clear()
