import cv2
import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import Base as Tag

from app.capture.photos import MAX_PHOTOS, read_photos
from app.errors import BadInput
from app.formats.mission.folder import claim
from tests.capture.footage import flag, is_flag, write_photo


@pytest.fixture
def folder(tmp_path):
    for index in range(3):
        write_photo(tmp_path / f"good{index}.jpg", flag(10 * index))
    return tmp_path


def photo_named(folder, name):
    return next(photo for photo in read_photos(folder).photos if photo.name == name)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".heic"])
def test_every_orientation_comes_out_upright(tmp_path, suffix):
    for orientation in range(1, 9):
        write_photo(tmp_path / f"{orientation}{suffix}", flag(), orientation)
    photos = read_photos(tmp_path).photos
    assert [is_flag(photo.load()) for photo in photos] == [True] * 8
    assert [photo.quarter_turns for photo in photos] == [0, 0, 2, 0, 0, 3, 0, 1]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_keep_their_range(folder, suffix):
    cv2.imwrite(str(folder / f"colour{suffix}"), flag()[..., ::-1].astype(np.uint16) * 257)
    cv2.imwrite(str(folder / f"grey{suffix}"), np.full((96, 128), 100 * 257, np.uint16))
    assert is_flag(photo_named(folder, f"colour{suffix}").load())
    assert photo_named(folder, f"grey{suffix}").load()[0, 0].tolist() == [100] * 3


def test_what_is_transparent_is_black(folder):
    cutout = np.dstack([flag(), np.full((96, 128), 255, np.uint8)])
    cutout[40:60, 50:70, 3] = 0
    PIL.Image.fromarray(cutout).save(folder / "cutout.png")
    image = photo_named(folder, "cutout.png").load()
    assert is_flag(image)
    assert not image[50, 60].any()


def test_names_are_natural_in_order_and_unique(tmp_path):
    for shade, name in enumerate(["tést 塔/DJI 10.JPG", "tést 塔/DJI 9.JPG", "a/b.jpeg", "c/b.jpeg"]):
        write_photo(tmp_path / name, flag(20 * shade))
    assert [photo.name for photo in read_photos(tmp_path).photos] == ["a/b.jpeg", "c/b.jpeg", "DJI 9.JPG", "DJI 10.JPG"]


def test_litter_is_ignored_and_every_skipped_photo_is_listed(folder):
    good = (folder / "good0.jpg").read_bytes()
    write_photo(folder / "__MACOSX" / "x.jpg", flag(1))
    with claim(folder / "out", {}) as result:
        write_photo(result.map_dir / "photo-0000.jpg", flag(2))
    litter = {"._a.JPG": b"\0\5\26\7", ".DS_Store": b"x", "notes.txt": b"x", "good1.dng": b"x"}
    skipped = {"empty.jpg": b"", "cut.jpg": good[:-200], "good0 copy.jpg": good, "text.png": b"x", "only.NEF": b"x"}
    for name, content in (litter | skipped).items():
        (folder / name).write_bytes(content)
    found = read_photos(folder)
    assert [photo.name for photo in found.photos] == ["good0.jpg", "good1.jpg", "good2.jpg"]
    assert found.skipped.keys() == skipped.keys()
    assert "good0.jpg" in found.skipped["good0 copy.jpg"]


@pytest.mark.parametrize(
    ("tags", "focal_px"),
    [
        ({Tag.FocalLengthIn35mmFilm: 26}, 128 * 26 / 34.6),
        ({Tag.FocalLength: 18.0, Tag.FocalPlaneXResolution: 5080.0, Tag.ExifImageWidth: 4800}, 128 * 18 / 24),
        ({Tag.FocalLengthIn35mmFilm: 0, Tag.FocalLength: 4.2}, None),
    ],
)
def test_the_focal_length_follows_the_picture_size(folder, tags, focal_px):
    write_photo(folder / "tagged.jpg", flag(), exif_tags=tags)
    assert photo_named(folder, "tagged.jpg").focal_px == pytest.approx(focal_px)


def test_a_folder_of_broken_photos_names_the_cause(folder):
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(BadInput, match=r"no usable photos.*good0\.jpg.*cut off"):
        read_photos(folder)


def test_too_many_photos_are_refused(tmp_path):
    for index in range(MAX_PHOTOS + 1):
        (tmp_path / f"{index}.jpg").touch()
    with pytest.raises(BadInput, match="2,000 photos"):
        read_photos(tmp_path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_100, 14_000])
def test_a_huge_photo_is_refused(folder, side):
    PIL.Image.new("1", (side, side)).save(folder / "huge.png", compress_level=1)
    with pytest.raises(BadInput, match="100 megapixels"):
        read_photos(folder)


def test_a_large_sideways_photo_comes_out_upright_at_the_working_size(folder):
    write_photo(folder / "large.jpg", flag().repeat(40, axis=0).repeat(40, axis=1), orientation=6)
    image = photo_named(folder, "large.jpg").load()
    assert image.shape == (1800, 2400, 3)
    assert is_flag(np.asarray(PIL.Image.fromarray(image).resize((128, 96))))


@pytest.mark.parametrize("name", ["a.avif", "a.jpg"])
def test_a_folder_of_another_format_is_refused_by_that_formats_name(tmp_path, name):
    PIL.Image.fromarray(flag()).save(tmp_path / name, "AVIF")
    with pytest.raises(BadInput, match=f"{name} was skipped: AVIF is not supported"):
        read_photos(tmp_path)
