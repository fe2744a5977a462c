import pytest

from app.capture.footage import read_footage
from app.errors import BadInput
from app.missions.imports.scale_clues import ScaleOptions, gather_clues
from app.slam.placing.clues import CameraDistance
from tests.capture.footage import flag, write_photo, write_video

SRT = "1\n00:00:00,000 --> 00:00:01,000\n[latitude: 14.0] [longitude: 100.0]\n"
CSV = "frame,height_cm\n" + "".join(f"{n},{10 * n}\n" for n in range(10))


@pytest.fixture
def video(tmp_path):
    return read_footage(write_video(tmp_path / "Tést [1].MP4", [flag()] * 10))


@pytest.fixture
def photos(tmp_path):
    for shade, name in enumerate(["a/1.JPG", "b/1.JPG", "b/2.JPG"]):
        write_photo(tmp_path / name, flag(shade))
    return read_footage(tmp_path)


@pytest.mark.parametrize("log", ["TELEMETRY.CSV", "tést [1].csv"])
def test_files_beside_a_video_are_found_in_any_case(tmp_path, video, log):
    for name, text in {"TÉST [1].Srt": SRT, log: CSV, "other.srt": "", "other.csv": ""}.items():
        (tmp_path / name).write_text(text)
    clues = gather_clues(video, ScaleOptions())
    assert (len(clues.track.fixes), len(clues.log.times_s), clues.stated, clues.warnings) == (1, 10, None, ())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("telemetry.csv", CSV.replace("height_cm", "yaw_deg"), "no heights"), ("Tést [1].srt", SRT[:32], "no GPS")],
)
def test_a_useless_file_is_a_warning_when_found_and_an_error_when_stated(tmp_path, video, name, text, cause):
    (tmp_path / name).write_text(text)
    assert cause in gather_clues(video, ScaleOptions()).warnings[0]
    with pytest.raises(BadInput, match=cause):
        gather_clues(video, ScaleOptions(telemetry=tmp_path / name))


def test_a_log_of_heights_alone_is_not_presumed_to_be_one_of_several_videos(tmp_path, video):
    (log := tmp_path / "telemetry.csv").write_text(CSV.replace("frame", "time_s"))
    assert gather_clues(video, ScaleOptions()).log
    (tmp_path / "another flight.mp4").touch()
    clues = gather_clues(video, ScaleOptions())
    assert (clues.log, clues.digests) == (None, ()) and "another video" in clues.warnings[0]
    assert gather_clues(video, ScaleOptions(telemetry=log)).log
    log.write_text(CSV)
    assert gather_clues(video, ScaleOptions()).log


def test_a_video_shorter_than_its_gps_track_is_said_to_be_cut(tmp_path, video):
    (tmp_path / "Tést [1].srt").write_text(SRT + SRT.replace("00:00:0", "00:00:3"))
    assert "29 s longer than the video" in gather_clues(video, ScaleOptions()).warnings[0]


def test_photos_are_named_loosely(photos):
    clues = gather_clues(photos, ScaleOptions(distance=CameraDistance("A/1.jpg", "2", 1.0)))
    assert clues.distance == CameraDistance("a/1.JPG", "2.JPG", 1.0)


@pytest.mark.parametrize(("name", "cause"), [("1.JPG", "More than one"), ("3.JPG", "No photo"), ("2.jpg", "twice")])
def test_a_wrong_name_is_refused_before_tracking(photos, name, cause):
    with pytest.raises(BadInput, match=cause):
        gather_clues(photos, ScaleOptions(distance=CameraDistance(name, "2.JPG", 1.0)))
