import pytest

from app.capture.fixes import Fix
from app.capture.srt import read_srt
from app.errors import BadInput


@pytest.mark.parametrize(
    ("name", "count", "first_s", "first"),
    [
        ("MAVIC3.srt", 200, 0, Fix(-3.3744, 3.41531, 0.401, -2.4)),
        ("broken_incomplete.SRT", 19, 1, Fix(-58.4563, -34.7383, None, 20.1)),
        ("matrice_300.srt", 200, 0, Fix(-6.112, 36.6146, None, 0.3)),
        ("mavic_2pro_new.SRT", 200, 0, Fix(-60.286702, -35.080155)),
        ("mavic_air2.srt", 25, 0, Fix(2.162162, 41.420684, 27.3)),
        ("mavic_mini.SRT", 117, 0, Fix(-121.7458, 48.0771, None, 200.7)),
        ("mavic_pro.SRT", 200, 1, Fix(149.0251, -20.2533, None, 1.9)),
        ("old_format.SRT", 200, 1, Fix(149.0251, -20.2533, None, 1.9)),
        ("p4_rtk.SRT", 55, 0, Fix(-58.851745, -34.237922, None, 85.8)),
    ],
)
def test_every_dialect(shared_data, name, count, first_s, first):
    fixes = read_srt(shared_data("dji_srt") / name).fixes
    assert (len(fixes), next(iter(fixes.items()))) == (count, (first_s, first))


def test_camera_settings_alone_give_no_fixes(shared_data):
    assert not read_srt(shared_data("dji_srt") / "mavic_air.SRT").fixes


def test_zeros_and_a_cut_number_are_left_out_and_an_impossible_order_is_swapped(tmp_path):
    texts = ["GPS(0.0000,0.0000,0) BAROMETER:0.0\n", "GPS(14.5,100.25,19) H 10ft\n", "GPS(14.5,100.25,19) BAROMETER:1"]
    cues = [f"{n + 1}\n01:00:0{n},500 --> 01:00:0{n + 1},500\n{text}" for n, text in enumerate(texts)]
    (tmp_path / "a.srt").write_text("\n".join(cues))
    assert read_srt(tmp_path / "a.srt").fixes == {3601.5: Fix(100.25, 14.5, None, 3.048), 3602.5: Fix(100.25, 14.5)}


@pytest.mark.parametrize(("content", "cause"), [(b"", "no subtitles"), ("1\n".encode("utf-16"), "UTF-8")])
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "a.srt").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_srt(tmp_path / "a.srt")
