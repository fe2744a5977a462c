import gzip
import math
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp

from app.errors import BadInput
from app.formats.aerial import geotiff, mbtiles
from app.formats.aerial.tiles import Tile
from tests.formats.maps import encoded, spot_error_px, spotted, tile_at, web_pixel, write_geotiff, write_mbtiles

PLACE = -1.8262, 51.1789
GREY = Image.new("RGB", (256, 256), (40, 40, 40))


def drawer(reader, path):
    return partial(reader.draw, path, reader.prepare(path))


@pytest.mark.parametrize(
    ("place", "crs", "pixel_size", "turn_deg"),
    [
        (PLACE, "EPSG:32630", 0.1, 0),
        (PLACE, "EPSG:27700", 0.1, 30),
        (PLACE, "EPSG:4326", 1e-6, 0),
        ((-73.98, 40.75), "EPSG:2263", 0.3, 0),  # In feet.
        ((179.99998, -16.8), "EPSG:32760", 0.1, 0),
        ((179.99998, -16.8), "EPSG:4326", 1e-6, 0),
        ((15.6, 78.2), "EPSG:3413", 0.03, 0),
    ],
)
def test_a_geotiff_lies_where_it_says(tmp_path, place, crs, pixel_size, turn_deg):
    path = write_geotiff(tmp_path / "map", spotted(), place, crs, pixel_size, turn_deg)
    facts = geotiff.prepare(path)
    west, south, east, north = facts.bounds
    assert (place[0] - west) % 360 < (east - west) % 360 < 0.001
    assert south < place[1] < north
    for zoom in (facts.min_zoom, 22):
        assert spot_error_px(partial(geotiff.draw, path, facts), *place, zoom) < 0.7


def in_palette(file):
    file.write_colormap(1, {1: (40, 40, 40, 255), 2: (255, 255, 255, 255)})


def with_fifth_band_as_alpha(file):
    file.colorinterp = [ColorInterp.blue, ColorInterp.green, ColorInterp.red, ColorInterp.undefined, ColorInterp.alpha]


@pytest.mark.parametrize(
    ("pixels", "blank", "options"),
    [
        (spotted(), 0, {"nodata": 0}),
        (spotted(bands=4), 0, {"photometric": "RGB", "alpha": "YES"}),
        (spotted(bands=1, dark=1, white=2), 0, {"nodata": 0, "dress": in_palette}),
        (spotted(dark=300, white=4000, dtype="uint16"), 65535, {"nodata": 65535}),
        (spotted(bands=5, dark=300, white=4000, dtype="uint16"), 0, {"dress": with_fifth_band_as_alpha}),
        (spotted(bands=1, dark=101.5, white=104.0, dtype="float32"), math.nan, {}),
        (spotted(bands=2, dark=-20, white=30, dtype="float64"), -1e308, {"nodata": -1e308}),
    ],
)
def test_any_kind_of_pixel_shows_and_missing_data_is_clear(tmp_path, pixels, blank, options):
    pixels[:, :, 100:] = blank
    draw = drawer(geotiff, write_geotiff(tmp_path / "map", pixels, PLACE, **options))
    assert spot_error_px(draw, *PLACE, 21) < 0.7
    for east_deg, alpha in ((0.00004, 255), (0.00012, 0)):
        place = PLACE[0] + east_deg, PLACE[1]
        pixel = draw(tile_at(*place, 21)).getpixel(tuple((web_pixel(*place, 21) % 256).astype(int)))
        assert pixel[3] == alpha
        assert max(pixel[:3]) < 60


def test_a_large_geotiff_in_strips_gains_blocks_and_overviews(tmp_path):
    path = write_geotiff(tmp_path / "map", spotted(2100, bands=1), PLACE)
    draw = drawer(geotiff, path)
    with rasterio.open(path) as file:
        assert (file.block_shapes, file.overviews(1)[:3]) == ([(256, 256)], [2, 4, 8])
    assert spot_error_px(draw, *PLACE, 18) < 0.7
    assert draw(tile_at(PLACE[0] + 0.1, PLACE[1], 18)) is None


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_geotiff_is_refused_with_the_cause(tmp_path):
    write = partial(write_geotiff, pixels=spotted(), place=PLACE)
    cut = write(tmp_path / "cut")
    cut.write_bytes(cut.read_bytes()[:50_000])
    GREY.save(tmp_path / "photo", "TIFF")
    (tmp_path / "virtual").write_text(f'<VRTDataset rasterXSize="9" rasterYSize="9"><!-- {cut} --></VRTDataset>')
    causes = {
        cut: "cut short",
        tmp_path / "photo": "where on earth",
        tmp_path / "virtual": "damaged",
        write(tmp_path / "local", dress=lambda file: setattr(file, "crs", 'LOCAL_CS["site",UNIT["metre",1]]')): "where",
        write(tmp_path / "metres as degrees", dress=lambda file: setattr(file, "crs", "EPSG:4326")): "off the map",
        write(tmp_path / "blank", pixels=spotted(white=40), nodata=40): "no data",
        write(
            tmp_path / "link", dress=lambda file: file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=cut)
        ): "another file",
    }
    for path, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            geotiff.prepare(path)


@pytest.mark.parametrize(("scheme", "format"), [("tms", "PNG"), ("xyz", "JPEG"), ("", "WEBP")])
def test_mbtiles_lie_where_they_belong_and_are_enlarged(tmp_path, scheme, format):
    tile, picture = Tile(18, 129742, 87551), GREY.copy()
    picture.paste((255, 255, 255), (56, 168, 72, 184))
    longitude = (tile.column + 64 / 256) / 2**18 * 360 - 180
    latitude = math.degrees(2 * math.atan(math.exp(math.pi * (1 - 2 * (tile.row + 176 / 256) / 2**18)))) - 90
    row = tile.row if scheme == "xyz" else 2**18 - 1 - tile.row
    metadata = {"scheme": scheme, "bounds": "-180,-85,180,85", "attribution": '<a href="x">&copy; Survey</a>'}
    path = write_mbtiles(tmp_path / "map", {(18, tile.column, row): encoded(picture, format)}, **metadata)
    facts = mbtiles.prepare(path)
    assert facts.attribution == "© Survey"
    assert np.array(facts.bounds) == pytest.approx([longitude, latitude] * 2, abs=0.0015)
    for zoom in (18, 21):
        assert spot_error_px(partial(mbtiles.draw, path, facts), longitude, latitude, zoom) < 0.7
    assert mbtiles.draw(path, facts, Tile(18, tile.column, tile.row + 1)) is None


def test_mbtiles_are_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(mbtiles, "_SURVEY_S", 0.2)
    with closing(sqlite3.connect(tmp_path / "endless")) as database:
        database.execute(
            "CREATE VIEW tiles AS WITH RECURSIVE n(tile_data) AS (SELECT 1 UNION ALL SELECT 1 FROM n) "
            "SELECT * FROM n WHERE tile_data = 0"
        )
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("CREATE TABLE gpkg_contents (name)")
    causes = {
        write_mbtiles(tmp_path / "said", {(0, 0, 0): b""}, format="pbf"): "vector tiles",
        write_mbtiles(tmp_path / "unsaid", {(0, 0, 0): gzip.compress(b"\x1a")}): "vector tiles",
        write_mbtiles(tmp_path / "empty", {}): "no tiles",
        write_mbtiles(tmp_path / "text", {(0, 0, 0): b"404"}): "not PNG",
        write_mbtiles(tmp_path / "own grid", {(2, 9, 0): encoded(GREY)}): "EPSG:3857",
        tmp_path / "other": "not MBTiles",
        tmp_path / "endless": "damaged",
    }
    for path, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            mbtiles.prepare(path)
