import io

from PIL import Image

from app.station.simulation.top_views import top_view
from tests.formats.maps import spot_error_px, spotted, write_geotiff

PLACE = -1.8262, 51.1789


def test_a_map_is_added_tiled_and_deleted(site, tmp_path, monkeypatch):
    (tmp_path / "app.py").touch()  # The user's own, in the folder where the station was started.
    monkeypatch.chdir(tmp_path)
    content = write_geotiff(tmp_path / "field.tif", spotted(700), PLACE).read_bytes()  # Over the limit for JSON.
    maps, folder = f"{site.v1}/basemaps", tmp_path / "basemaps"
    for refused, cause in ((b"PK\x03\x04", "neither MBTiles"), (content[:9000], "cut short"), (b"", "empty")):
        answer = site.api.post(maps, params={"name": "x"}, data=refused)
        assert answer.status_code == 422
        assert cause in answer.json()["message"]
    assert list(folder.iterdir()) == []

    added = site.api.post(maps, params={"name": "../<b>field</b>"}, data=content).json()
    assert site.api.post(maps, params={"name": "again"}, data=content).json() == added
    (folder / ".upload-0-killed").mkdir()
    assert [each["name"] for each in site.api.get(maps).json()["items"]] == ["../<b>field</b>", "OpenStreetMap"]
    assert [path.name for path in folder.iterdir()] == [added["id"]]

    def fetch(tile, **options):
        return site.api.get(site.origin + added["tile_url"].format(z=tile.zoom, x=tile.column, y=tile.row), **options)

    def draw(tile):
        assert fetch(tile, headers={"Authorization": None}).status_code == 401
        answer = fetch(tile)
        return None if answer.status_code == 204 else Image.open(io.BytesIO(answer.content))

    assert spot_error_px(draw, *PLACE, 20) < 0.7
    assert [site.api.delete(f"{maps}/{added['id']}").status_code for _ in range(2)] == [204, 404]
    assert list(folder.iterdir()) == []

    (folder / "damaged").mkdir()
    (folder / "damaged" / "about.json").write_text('{"version": 1}')
    assert [each["name"] for each in site.api.get(maps).json()["items"]] == ["OpenStreetMap"]


def test_no_scene_is_drawn_during_a_flight(tmp_path):
    answers = iter([False, True])
    assert top_view(tmp_path, "shed", is_flying=lambda: True) is None
    assert top_view(tmp_path, "shed", is_flying=lambda: next(answers)) is None  # It starts while the scene is drawn.
