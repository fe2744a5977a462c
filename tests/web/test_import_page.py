import re

from playwright.sync_api import expect

from tests.web.accessibility import serious_faults


def drop(page, path):
    """As the operating system drops a file or a folder."""
    browser = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 300, "data": dragged})


def test_a_dropped_folder_becomes_a_mission_that_is_named_noted_found_and_deleted(site, page, shared_data, tmp_path):
    footage = shared_data("tello_picam_climb")
    page.goto(site.link)
    page.get_by_role("link", name="Import", exact=True).click()
    expect(page.get_by_text("Nothing is queued")).to_be_visible()

    page.route(re.compile(r"offset=[1-9]"), lambda _: None)  # The video's second piece never gets there.
    drop(page, footage)
    expect(page.locator("#import-contents")).to_contain_text("One video, a flight log and a camera file")
    expect(page.locator("#import-sent")).to_have_text(re.compile(r"5\d\d kB of 1.1 MB"))
    page.get_by_label("Mission name").fill("<b>Climb</b>")
    page.get_by_label("Quality").select_option("live")
    page.get_by_label("Depth method").select_option("sweep")
    expect(page.get_by_label("Tracker")).to_be_hidden()
    page.reload()
    page.unroute_all()
    expect(page.get_by_text("This upload was interrupted")).to_be_visible()
    drop(page, footage)
    page.get_by_role("button", name="Make the model").click()

    job = page.locator("#import-jobs li")
    job.get_by_role("button", name="Cancel").click()
    job.get_by_role("button", name="Retry").click()
    expect(job).to_contain_text("so far")
    assert serious_faults(page) == []
    job.get_by_role("link", name="Open the model").click()
    mission = site.api.get(f"{site.v1}/missions/1").json()
    assert (mission["report"]["scale_source"], mission["report"]["quality"]) == ("odometry", "live")
    assert mission["request"]["depth"] == mission["report"]["depth"]["name"] == "sweep"
    expect(page.locator("#review-report")).to_contain_text("klt on the CPU")

    row, card = page.locator(".mission-list li"), page.locator(".mission-card")
    expect(row).to_contain_text("<b>Climb</b>")
    expect(row.locator("img")).to_have_js_property("naturalWidth", 192)
    card.get_by_role("button", name="Rename").click()
    page.keyboard.type("Kitchen\n")
    expect(row).to_contain_text("Kitchen")
    card.get_by_label("Notes").fill("Πρώτη πτήση")
    page.reload()
    expect(card.get_by_label("Notes")).to_have_value("Πρώτη πτήση")
    page.wait_for_function("() => !Object.keys(localStorage).some((key) => key.startsWith('meshpilot.notes'))")
    page.get_by_label("Search missions").press_sequentially("shed")
    expect(row).to_have_count(0)
    page.get_by_label("Search missions").fill("ΠΤΗΣΗ")
    expect(row.locator("img")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(row.get_by_role("button")).to_be_focused()

    page.wait_for_load_state("networkidle")
    card.get_by_role("button", name="Delete").click()
    card.get_by_role("button", name="Delete for good").click()
    expect(row).to_have_count(0)
    assert [*tmp_path.glob("missions/*"), *tmp_path.glob("footage/*")] == []
