import io
import sys
import time
from contextlib import closing, suppress

import pytest

from app.cli.console.flight import FlightConsole
from app.cli.console.progress import progress_bars
from app.messages import JobProgress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def last_states(terminal):
    return [line.rpartition("\r")[2] for line in terminal.getvalue().split("\n")[:-1]]


@pytest.mark.parametrize(("fails", "last"), [(False, "100%"), (True, "50%")])
def test_each_stage_has_a_bar_with_the_time_left(monkeypatch, fails, last):
    now_s, terminal = 0.0, Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(time, "time", lambda: now_s)
    with suppress(ValueError), progress_bars() as progress:
        progress(JobProgress("Tracking", 0.0))
        now_s = 10.0
        progress(JobProgress("Tracking", 0.25))
        progress(JobProgress("Texturing", 0.5))
        if fails:
            raise ValueError
    tracking, texturing = last_states(terminal)
    assert "25%  00:00:30" in terminal.getvalue()
    assert "Tracking" in tracking and "100%" in tracking and last in texturing


def test_a_pipe_gets_no_bars(capsys):
    with progress_bars() as progress:
        progress(JobProgress("Tracking", 0.5))
    assert capsys.readouterr() == ("", "")


def test_a_scan_shows_bars_after_landing(monkeypatch, capsys):
    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    with closing(FlightConsole(confirmed=True)) as console:
        console.show(JobProgress("Texturing", 0.5))
        console.say("Done.")
    assert "100%" in last_states(terminal)[0] and capsys.readouterr().out == "Done.\n"
