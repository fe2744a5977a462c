import json
import signal
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import pytest
from click.testing import CliRunner

from app.cli.commands.reconstruct import command
from app.formats.report.report_file import Report
from tests.capture.footage import CAMERA, arc, pan, render, write_photos, write_video


def start(*arguments):
    command = [sys.executable, "-m", "app", "reconstruct", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes)


def ending(process):
    lines = process.communicate()[1].splitlines()
    return process.returncode, lines


def test_bad_input_ends_in_one_line(tmp_path):
    status, lines = ending(start(tmp_path / "missing.mp4", "--out", tmp_path / "out"))
    assert (status, len(lines)) == (2, 1)
    assert "missing.mp4 does not exist" in lines[0]


def test_a_pan_ends_in_one_line_with_a_failed_report_and_no_mesh(tmp_path):
    video = write_video(tmp_path / "pan.mp4", render(pan(30, 40)))
    (tmp_path / "camera.json").write_text(json.dumps(asdict(CAMERA)))
    status, lines = ending(start(video, "--out", tmp_path / "out", "--camera", tmp_path / "camera.json"))
    report = Report.load(tmp_path / "out")
    assert (status, lines) == (1, [f"meshpilot: {report.warnings[0]}"])
    assert (report.status, report.frames) == ("failed", 30)
    assert not (tmp_path / "out" / "mesh.glb").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_an_interrupted_job_ends_cleanly_and_resumes(tmp_path):
    write_photos(tmp_path / "in", arc(6, 30))
    arguments = (tmp_path / "in", "--out", tmp_path / "out", "--quality", "live")
    process = start(*arguments)
    while process.poll() is None and not any((tmp_path / "out").glob("map/*.jpg")):
        time.sleep(0.01)
    process.send_signal(signal.SIGTERM)
    assert ending(process) == (1, ["meshpilot: Interrupted. Run the same command to resume."])
    assert Report.load(tmp_path / "out").status == "failed"
    assert ending(start(*arguments)) == (0, [])
    assert Report.load(tmp_path / "out").status == "complete"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--marker-size", "15"], "Write 15cm"),
        (["--marker-size", "15m"], "Check the unit"),
        (["--distance", "0", "2m"], "more than zero"),
        (["--distance", "1", "2m", "--camera-distance", "0", "1", "2m"], "Give one of them"),
        (["--closed", "--quality", "live"], "Only the final mesh"),
    ],
)
def test_a_doubtful_option_is_refused(tmp_path, options, cause):
    result = CliRunner().invoke(command, [str(tmp_path), "--out", str(tmp_path / "out"), *options])
    assert cause in f"{result.output}{result.exception}"
    assert not (tmp_path / "out").exists()


def test_the_command_starts_without_the_heavy_libraries():
    code = "import sys, app.cli.commands.reconstruct; print({'pycolmap', 'open3d', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True) == "set()\n"
