import cv2
import numpy as np
import PIL.Image
import pyproj
import pytest
import shapely

from app.errors import BadInput
from app.formats.aerial.picture import open_aerial
from tests.formats.maps import spotted, write_geotiff

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
OSLO = 10.75, 60.0
EARTH = pyproj.Geod(ellps="WGS84")


def shown(path):
    with open_aerial(path) as aerial:
        return aerial.preview(200)


def assert_spotted(picture):
    assert picture.shape == (200, 200, 3)
    assert np.array_equal(picture.min(axis=2) > 200, spotted()[0] == 255)


@pytest.mark.parametrize(
    ("place", "crs", "pixel_size", "turn_deg", "metres", "aspect"),
    [
        (OSLO, "EPSG:32632", 0.1, 30, 0.1, 1),
        (OSLO, "EPSG:3857", 0.2, 0, 0.1, 1),
        (OSLO, "EPSG:4326", 1e-6, 0, 0.0788, 0.5),
        ((-74.0, 40.7), "EPSG:2263", 0.5, 0, 0.1524, 1),
        ((179.99999, -16.8), "EPSG:32760", 0.1, 0, 0.1, 1),
    ],
)
def test_a_geotiff_knows_its_place_and_its_pixels_on_the_ground(
    tmp_path, place, crs, pixel_size, turn_deg, metres, aspect
):
    with open_aerial(write_geotiff(tmp_path / "a.tif", spotted(), place, crs, pixel_size, turn_deg)) as aerial:
        assert (aerial.metres_per_pixel, aerial.pixel_aspect) == pytest.approx((metres, aspect), rel=0.01)
        assert EARTH.inv(*aerial.to_earth(np.array([[50, 70]]))[0], *place)[2] < 0.01
        assert abs(EARTH.geometry_area_perimeter(aerial.footprint_deg)[0]) == pytest.approx(4e4 * metres**2, rel=0.02)
        assert max(np.ptp(shapely.get_coordinates(aerial.footprint_deg), axis=0)) < 0.001


@pytest.mark.parametrize(
    "pixels",
    [
        spotted(bands=1),
        spotted(bands=4),
        spotted(dark=200, white=2047, dtype="uint16"),
        spotted(dark=9000, white=65535, bands=5, dtype="uint16"),
        spotted(dark=0.02, white=0.4, dtype="float32"),
    ],
)
def test_any_bands_and_bit_depth_show_the_same(tmp_path, pixels):
    assert_spotted(shown(write_geotiff(tmp_path / "a.tif", pixels, OSLO)))


def test_grey_that_counts_from_white_is_no_negative(tmp_path):
    assert_spotted(shown(write_geotiff(tmp_path / "a.tif", 255 - spotted(bands=1), OSLO, photometric="MINISWHITE")))


def test_a_palette_and_named_bands_give_true_colours(tmp_path):
    def palette(file):
        file.write_colormap(1, {40: (0, 90, 0, 255), 255: (250, 10, 10, 255)})

    def names(file):
        file.descriptions = "Blue", "Green", "Red", "NIR"

    assert shown(write_geotiff(tmp_path / "a.tif", spotted(bands=1), OSLO, dress=palette))[70, 50].tolist() == [
        250,
        10,
        10,
    ]
    pixels = spotted(bands=4, dtype="uint16")
    pixels[:2, 60:80] = 40
    pixels[:2, :20] = 255
    assert shown(write_geotiff(tmp_path / "b.tif", pixels, OSLO, dress=names))[70, 50].tolist() == [255, 0, 0]


def test_one_stretch_holds_for_every_window(tmp_path):
    pixels = np.broadcast_to(np.arange(200, dtype="uint16") * 10, (3, 200, 200))
    with open_aerial(write_geotiff(tmp_path / "a.tif", pixels, OSLO)) as aerial:
        assert np.array_equal(aerial.read((20, 0, 60, 40), (40, 40)), aerial.preview(200)[:40, 20:60])


@pytest.mark.parametrize(("dtype", "fill"), [("uint16", 65535), ("uint16", 0), ("float32", -9999)])
def test_an_unmarked_margin_does_not_flatten_the_picture(tmp_path, dtype, fill):
    pixels = np.random.default_rng(0).uniform(8000, 10000, (3, 200, 200)).astype(dtype)
    pixels[:, :, 150:] = fill
    assert shown(write_geotiff(tmp_path / "a.tif", pixels, OSLO))[:, :150].std() > 70


def test_a_margin_with_no_data_is_outside_the_footprint_but_a_white_roof_is_not(tmp_path):
    pixels = spotted()
    pixels[:, :, 100:] = 255
    with open_aerial(write_geotiff(tmp_path / "a.tif", pixels, OSLO, "EPSG:32632", nodata=255)) as aerial:
        assert_spotted(aerial.preview(200))
        assert abs(EARTH.geometry_area_perimeter(aerial.footprint_deg)[0]) == pytest.approx(200, rel=0.02)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_a_photo_is_turned_upright_and_has_no_place(tmp_path, name):
    sideways = PIL.Image.Exif()
    sideways[0x0112] = 6
    PIL.Image.fromarray(spotted()[0]).rotate(90).save(tmp_path / name, exif=sideways, quality=95)
    with open_aerial(tmp_path / name) as aerial:
        assert_spotted(aerial.preview(200))
        assert aerial.metres_per_pixel is aerial.footprint_deg is None


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_photo_with_11_bits_in_16_is_not_black(tmp_path, name):
    cv2.imwrite(tmp_path / name, np.dstack(spotted(dark=200, white=2047, dtype="uint16")))
    assert_spotted(shown(tmp_path / name))


@pytest.mark.parametrize("kept", [0, 6, 3000])
def test_a_file_that_is_cut_short_is_refused(tmp_path, kept):
    path = write_geotiff(tmp_path / "a.tif", spotted(), OSLO)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(BadInput, match="damaged"):
        shown(path)


@pytest.mark.parametrize(
    ("suffix", "name"), [(".avif", "AVIF"), (".gif", "GIF"), (".jp2", "JPEG 2000"), (".j2k", "JPEG 2000")]
)
def test_a_sound_picture_of_another_format_is_not_called_damaged(tmp_path, suffix, name):
    PIL.Image.new("RGB", (80, 80)).save(path := tmp_path / f"a{suffix}")
    with pytest.raises(BadInput, match=f"{name} is not supported"):
        shown(path)
