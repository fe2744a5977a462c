from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from app.cli.commands import demo, scan
from app.errors import BadInput
from app.formats.report.report_file import Report
from app.settings import Settings
from app.web.server import listen


def test_both_demos_ask_for_the_same_scan_and_a_busy_port_is_passed_over(monkeypatch, tmp_path):
    jobs, requests, ports = [], [], []
    monkeypatch.setattr(scan, "scan", lambda job, *_: jobs.append(job) or Report("complete"))
    CliRunner().invoke(demo.command, ["--headless", "--out", str(tmp_path)], catch_exceptions=False)

    def run_station(listener, _settings, when_ready):
        with listener:
            ports.append(listener.getsockname()[1])
        flights = SimpleNamespace(running=lambda: None, start=lambda _, one: requests.append(one))
        when_ready(SimpleNamespace(flights=flights, settings=Settings(), data_dir=tmp_path), "")

    monkeypatch.setattr(demo, "run_station", run_station)
    monkeypatch.setattr(demo, "top_view", lambda *_, **__: None)
    monkeypatch.setattr(demo, "_open_browser", lambda _: None)
    with listen("127.0.0.1", 0) as taken:
        busy_port = taken.getsockname()[1]
        CliRunner().invoke(demo.command, env={"MESHPILOT_PORT": str(busy_port)}, catch_exceptions=False)

    [job], [request], [port] = jobs, requests, ports
    assert port != busy_port
    assert job.drone == request.drone == "sim:shed"
    plan = request.lay_out(Settings()).estimate.plan
    assert plan.fence_m.bounds == pytest.approx(job.plan.fence_m.bounds, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [(["--headless"], {}, "go together"), (["--out", "x"], {}, "go together"), ([], {"MESHPILOT_PORT": "x"}, "_PORT")],
)
def test_bad_options_and_settings_are_named(arguments, environment, cause):
    with pytest.raises(BadInput, match=cause):
        CliRunner().invoke(demo.command, arguments, env=environment, catch_exceptions=False)
