"""Parts of the page that need no flight."""

import json
import math

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect

from app.missions.export.squaring import square
from tests.station.helpers import TAKEOFF, region_geojson

CLIENT = "import('/static/js/api.js').then(api => api.client)"
WALL_TURN = """async ([vertices, faces]) => {
    const [THREE, { wallTurnRad }] = await Promise.all([import("three"), import("/static/js/review/wall_turn.js")]);
    const position = new THREE.Float32BufferAttribute(vertices, 3);
    return wallTurnRad(new THREE.BufferGeometry().setAttribute("position", position).setIndex(faces));
}"""
COARSER = """async ([vertices, faces]) => {
    const [THREE, { coarser }] = await Promise.all([import("three"), import("/static/js/views/coarser.js")]);
    const position = new THREE.Float32BufferAttribute(vertices, 3);
    const fine = new THREE.BufferGeometry().setAttribute("position", position).setAttribute("color", position);
    const { attributes, index } = coarser(fine.setIndex(faces));
    return [attributes.position.array, attributes.color.array, index.array].map((each) => [...each]);
}"""


def test_a_tab_keeps_its_name_through_a_reload_and_its_duplicate_gets_another(site, page):
    page.goto(f"{site.origin}/static/js/api.js")  # It loads far quicker than the page.
    name = page.evaluate(CLIENT)
    page.reload()
    assert page.evaluate(CLIENT) == name
    with page.expect_popup() as opened:  # It gets a copy of the storage, as a duplicate does.
        page.evaluate("void open(location.href)")
    opened.value.wait_for_load_state()
    assert opened.value.evaluate(CLIENT) != name


def turn(deg):
    return trimesh.transformations.rotation_matrix(math.radians(deg), (0, 0, 1))


def test_the_page_squares_a_house_with_a_slanting_wall_as_the_drawings_do(site, page):
    house, wing = trimesh.creation.box((8, 5, 3)), trimesh.creation.box((6, 0.3, 3))
    mesh = (house + wing.apply_transform(turn(20))).apply_transform(turn(-31))
    page.goto(site.link)
    turn_rad = page.evaluate(WALL_TURN, [mesh.vertices.ravel().tolist(), mesh.faces.ravel().tolist()])
    assert [turn_rad, square(mesh, None, None).turn_rad] == pytest.approx([math.radians(-31)] * 2, abs=1e-4)


def test_a_coarser_piece_of_mesh_keeps_its_shape_colours_and_border(site, page):
    corners, faces = [(0, 0, 0), (1.6, 0, 0), (1.6, 1.6, 0), (0, 1.6, 0)], [(0, 1, 2), (0, 2, 3)]
    fine = trimesh.Trimesh(corners, faces).subdivide_to_size(0.04)
    fine.vertices[:, 2] = 0.2 * fine.vertices[:, 0] ** 2
    page.goto(site.link)
    given = page.evaluate(COARSER, [fine.vertices.ravel().tolist(), fine.faces.ravel().tolist()])
    points, colours, triangles = (np.reshape(each, (-1, 3)) for each in given)
    coarse = trimesh.Trimesh(points, triangles)
    assert len(coarse.faces) < len(fine.faces) / 4 and np.array_equal(colours, points)
    assert points[:, 2] == pytest.approx(0.2 * points[:, 0] ** 2, abs=0.002)
    assert (coarse.area, coarse.outline().length) == pytest.approx((fine.area, fine.outline().length), rel=0.002)
    assert len(coarse.outline().referenced_vertices) == len(fine.outline().referenced_vertices)


def test_a_real_tello_is_not_started_from_a_guessed_take_off_point(site, page, tmp_path):
    region = region_geojson()
    del region["features"][-1]
    region["features"][0]["properties"]["role"] = "target"
    (tmp_path / "shed.geojson").write_text(json.dumps(region))
    page.add_init_script("""localStorage['meshpilot.plan'] ??= '{"drone": "tello://127.0.0.1:9"}'""")
    page.goto(site.link)
    expect(page.locator("#plan-next")).to_have_text("Box it in the video")
    page.locator("#plan-import-file").set_input_files(tmp_path / "shed.geojson")
    page.get_by_role("button", name="Next: connect").click()
    expect(page.locator("#connect-plan-notes")).to_contain_text("only a guess")
    expect(page.locator("#connect-asked input")).to_have_count(0)

    page.locator("#connect-edit").click()
    page.locator("#plan-save").click()
    expect(page.locator("#plan-notice-text")).to_contain_text("then save")
    place = page.locator("#plan-screen").get_by_label("Latitude, longitude")
    place.fill(f"{TAKEOFF.latitude_deg}, {TAKEOFF.longitude_deg}")
    place.press("Enter")
    page.get_by_role("button", name="Next: connect").click()
    expect(page.locator("#connect-asked input").first).to_be_visible()
