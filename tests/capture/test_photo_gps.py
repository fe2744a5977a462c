from dataclasses import astuple

import PIL.Image
import pytest
from PIL.ExifTags import GPS, IFD

from app.capture.photo_gps import read_photo_fixes
from app.capture.photos import read_photos
from tests.capture.footage import flag

SOUTH_WEST = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: (16.0, 48.0, 36.0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (179.0, 59.4, 0.0),
    GPS.GPSAltitudeRef: b"\x01",
    GPS.GPSAltitude: 12.5,
    GPS.GPSHPositioningError: 4.0,
}


def test_signs_formats_and_photos_without_a_fix(tmp_path):
    zeros = dict.fromkeys((GPS.GPSLatitude, GPS.GPSLongitude), (0.0, 0.0, 0.0))
    tags = {"a.jpg": SOUTH_WEST, "b.heic": SOUTH_WEST, "c.jpg": SOUTH_WEST | zeros, "d.jpg": {GPS.GPSAltitude: 3.0}}
    for shade, (name, gps) in enumerate(tags.items()):
        exif = PIL.Image.Exif()
        exif.get_ifd(IFD.GPSInfo).update(gps)
        PIL.Image.fromarray(flag(40 * shade)).save(tmp_path / name, exif=exif.tobytes())
    fixes = read_photo_fixes(read_photos(tmp_path).photos)
    assert list(fixes) == ["a.jpg", "b.heic"]
    assert all(astuple(fix) == pytest.approx((-179.99, -16.81, -12.5, None, 4.0)) for fix in fixes.values())


def test_a_dji_photo_has_its_height_over_take_off(shared_data):
    fixes = read_photo_fixes(read_photos(shared_data("brighton_beach") / "images").photos)
    assert len(fixes) == 18
    assert astuple(fixes["DJI_0018.jpg"]) == pytest.approx((-91.99456, 46.842607, 198.309, 39.8, None))
