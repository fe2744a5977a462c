import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import BadInput
from app.formats.file_names import is_portable
from app.station.upload_contents import sort_out

PHOTOS = ["1.jpg", "2.jpg", "3.jpg"]
_PIECES = st.sampled_from(
    ["..", "/", "\\", "C:", "nul", "COM1", "a", "A", "é", "e\u0301", " ", ".", "?", "塔" * 90, ".jpg"]
)


def roles(*names):
    return {file.name: file.role for file in sort_out([(name, 1) for name in names]).files if file.role}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(_PIECES | st.characters(), max_size=6).map("".join), max_size=8))
def test_any_names_become_distinct_plain_names_inside_the_folder(stems):
    files = sort_out([(name, 1) for name in [*PHOTOS, *(f"{stem}.jpg" for stem in stems * 2)]]).files
    paths = [file.path for file in files if file.path]
    assert len({path.casefold() for path in paths}) == len(paths) >= 3
    for path in paths:
        top, folder, name = path.split("/")
        assert (top, is_portable(folder), is_portable(name), name[-4:]) == ("files", True, True, ".jpg")
        assert "." not in (folder[0], name[0])


def test_a_video_takes_its_own_sidecars_and_no_litter():
    card = ["d/A.MP4", "d/._A.MP4", "d/a.SRT", "d/B.SRT", "d/log 7.csv", "d/A.jpg", "d/camera.json", "d/x/camera.json"]
    assert roles(*card) == {"d/A.MP4": "video", "d/a.SRT": "gps", "d/log 7.csv": "log", "d/camera.json": "camera"}
    video, log = sort_out([("A.MP4", 1), ("log 7.csv", 1)]).files
    assert (video.path, log.path) == ("files/_/A.MP4", "files/_/A.csv")


def test_photos_keep_their_names_and_leave_a_clip_out():
    contents = sort_out([(f"Old barn/{name}", 1) for name in [*PHOTOS, "1.mov"]])
    assert (contents.kind, contents.name) == ("photos", "Old barn")
    assert [file.path for file in contents.files] == [*(f"files/Old barn/{name}" for name in PHOTOS), None]


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ([("a.mp4", 1), ("b.mp4", 1)], "2 videos"),
        ([("a.jpg", 1), ("b.jpg", 1)], "too few"),
        ([("a.dng", 1)], "Export them as JPEG"),
        ([("a.mp4", 0)], "a.mp4 is empty"),
        ([("a.m3u8", 1)], "a.m3u8 is not footage"),
        ([("a.mp4", 10**11 + 1)], "limit of 100 GB"),
        ([(f"{n}.jpg", 1) for n in range(2001)], "limit of 2,000"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name_and_size(sizes, cause):
    with pytest.raises(BadInput, match=cause):
        sort_out(sizes)
