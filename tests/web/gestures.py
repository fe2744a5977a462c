"""What an operator does on the dashboard."""

from playwright.sync_api import expect

_HINT_DIAMETER_M = 2.8


def map_point(page, east_m, north_m):
    """The pixel of a place measured from the mark of the simulated target."""
    hint = page.locator("path.hint").bounding_box()
    px_per_m = hint["width"] / _HINT_DIAMETER_M
    return hint["x"] + hint["width"] / 2 + east_m * px_per_m, hint["y"] + hint["height"] / 2 - north_m * px_per_m


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def open_plan(page, link):
    page.goto(link)
    expect(page.locator("#start-reason")).to_contain_text("draw the region")


def draw_rectangle(page, half_east_m, half_north_m):
    page.get_by_role("button", name="Rectangle").click()
    drag(page, map_point(page, -half_east_m, -half_north_m), map_point(page, half_east_m, half_north_m))


def tick_checklist(page):
    for box in page.get_by_role("checkbox").all():
        box.check()


def take_off(page, button="Start"):
    tick_checklist(page)
    page.get_by_role("button", name=button, exact=True).click()
    page.get_by_role("button", name="Take off now").click()


def triangles(page):
    return int(page.locator("#model").get_attribute("data-triangles") or 0)


def download_mesh(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download mesh.glb").click()
    assert download.value.suggested_filename == "mesh.glb"
    return download.value.path()
