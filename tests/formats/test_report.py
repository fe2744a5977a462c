import json
from dataclasses import replace

import pytest

from app.errors import BadInput
from app.formats.report.page import checks, render_page
from app.formats.report.report_file import Filming, Report
from app.geometry.geodesy import Origin

REPORT = Report("complete", 100, 95, "range", 0.85, ("Skipped 塔.jpg.",), "final", 20, 0.6, 9000, 5000, (3.0, 2.0, 2.4))
REPORT = replace(
    REPORT,
    scale_doubt=0.012,
    origin=Origin(100.0, 14.0, 30.0),
    origin_source="hand",
    filled_share=0.2,
    filming=Filming(12, 25, 0.05, ("Film <b>.jpg again.",)),
    seconds={"Tracking": 3.5},
)


def test_a_report_comes_back_and_has_the_fields_of_the_contract(tmp_path):
    assert Report.load(tmp_path) is None
    REPORT.save(tmp_path)
    assert Report.load(tmp_path) == REPORT
    promised = {"version", "status", "frames", "frames_placed", "scale_source", "coverage", "warnings"}
    assert promised <= json.loads((tmp_path / "report.json").read_bytes()).keys()


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"version": 99}', "newer"), ("{", "damaged"), ("[]", "damaged"), ('{"version": 1, "status": 3}', "damaged")],
)
def test_an_unreadable_report_says_why(tmp_path, content, cause):
    (tmp_path / "report.json").write_text(content)
    with pytest.raises(BadInput, match=cause):
        Report.load(tmp_path)


def test_the_lights_follow_the_values():
    assert {check.light for check in checks(REPORT)} == {"good"}
    worse = replace(REPORT, frames_placed=50, reprojection_px=1.5, coverage=0.2, scale_source=None)
    worse = replace(worse, filming=Filming(200, 3, 0.7), filled_share=0.6)
    poor = {check.name for check in checks(worse) if check.light == "poor"}
    assert poor == {"Frames placed", "Blur", "Coverage"} and "good" not in {check.light for check in checks(worse)}
    assert checks(replace(REPORT, scale_doubt=0.2))[-1].light == "poor"


def test_the_page_gives_the_origin_the_doubt_the_advice_and_the_times():
    page = render_page(REPORT)
    for words in (
        "Latitude 14.0000000°, longitude 100.0000000°",
        "by hand",
        "±2.4\u00a0% (two standard deviations)",
        "Film &lt;b&gt;.jpg",
        "3.5 s",
    ):
        assert words in page


def test_metres_need_a_scale_source():
    unscaled = replace(REPORT, scale_source=None)
    assert "2.40 m" in render_page(REPORT)
    assert unscaled.size_m is None
    assert "2.40" not in render_page(unscaled)
    assert "No scale" in render_page(unscaled)


def test_a_warning_stays_text():
    page = render_page(Report("failed", warnings=("Skipped <script>x</script>{{ 6 * 7 }}.jpg",)))
    assert "&lt;script&gt;x&lt;/script&gt;{{ 6 * 7 }}.jpg" in page
