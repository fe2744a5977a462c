import os
import time
from functools import partial

import psutil
import pytest

from app.formats.record.flight_record import Recorder, read_record
from app.messages import FlightStatus, MapSaved, OperatorOrder, Order, Preview, VideoPacket
from app.runtime.live.clock import LiveClock
from app.runtime.live.supervisor import Patience, run_live
from app.runtime.routes import Node
from app.runtime.stepped import run_stepped
from tests.runtime.rig import CountingTracker, PaperPilot, divide_by_zero


class Watcher:
    """Orders a landing once it has seen so many statuses."""

    def __init__(self, land_after=None):
        self.seen, self._land_after = [], land_after

    def take_orders(self):
        if self._land_after is None or len(self.of(FlightStatus)) < self._land_after:
            return []
        self._land_after = None
        return [OperatorOrder(Order.LAND)]

    def show(self, message):
        self.seen.append(message)

    def of(self, kind):
        return [message for message in self.seen if isinstance(message, kind)]


def live(builders, watcher, **patience):
    outcome = run_live(builders, watcher, LiveClock(), lambda _: "Rescued.", Patience(**patience))
    commands = [child.as_dict(["cmdline"])["cmdline"] or () for child in psutil.Process().children()]  # None: a zombie.
    assert not [command for command in commands if "spawn_main" in " ".join(command)]
    return outcome


def stepped(builders, watcher):
    return run_stepped({node: build() for node, build in builders.items()}, watcher)


@pytest.mark.parametrize("run", [live, stepped])
def test_every_picture_reaches_the_tracker_and_the_record(run, tmp_path):
    builders = {
        Node.PILOT: PaperPilot,
        Node.TRACKER: partial(CountingTracker, tmp_path / "map"),
        Node.RECORDER: partial(Recorder, tmp_path / "record"),
    }
    outcome = run(builders, Watcher(land_after=20))
    *pictures, ended = read_record(tmp_path / "record")
    assert len(pictures) >= 20 and [picture.index for picture in pictures] == list(range(len(pictures)))
    assert (tmp_path / "map").read_text().split() == [str(picture.index) for picture in pictures]
    assert (outcome.ended, outcome.map_saved, outcome.failures) == (ended, MapSaved(None), {})


def test_a_stepped_run_repeats_exactly(tmp_path):
    watchers = [Watcher(land_after=20), Watcher(land_after=20)]
    for watcher in watchers:
        stepped({Node.PILOT: PaperPilot, Node.TRACKER: partial(CountingTracker, tmp_path / "map")}, watcher)
    assert watchers[0].seen == watchers[1].seen and watchers[0].of(Preview)


@pytest.mark.parametrize(
    ("run", "fault", "cause"),
    [
        (stepped, divide_by_zero, "ZeroDivisionError"),
        (live, divide_by_zero, "ZeroDivisionError"),
        (live, partial(os._exit, 9), "status 9"),
    ],
)
def test_a_dead_tracker_leaves_the_pilot_to_come_home(run, fault, cause, tmp_path):
    outcome = run({Node.PILOT: PaperPilot, Node.TRACKER: partial(CountingTracker, tmp_path, fault=fault)}, Watcher())
    assert list(outcome.failures) == [Node.TRACKER] and outcome.map_saved is None
    assert outcome.ended.reason.startswith("return: The tracker stopped") and cause in outcome.ended.reason


def test_a_failing_record_brings_the_drone_home_and_names_the_cause(tmp_path):
    recorder = Recorder(tmp_path / "record")
    (tmp_path / "record").rename(tmp_path / "unplugged")
    outcome = run_stepped({Node.PILOT: PaperPilot(), Node.RECORDER: recorder}, Watcher(land_after=20))
    assert list(outcome.failures) == [Node.RECORDER] and outcome.ended.reason.startswith("return: The recorder")
    assert "No such file" in outcome.ended.reason


def test_the_pilot_starts_after_the_others_and_never_waits_for_them(tmp_path):
    watcher = Watcher(land_after=60)
    stuck = partial(CountingTracker, tmp_path, build_s=2.0, fault=partial(time.sleep, 600))
    outcome = live({Node.PILOT: partial(PaperPilot, 200_000), Node.TRACKER: stuck}, watcher, map_s=0.5)
    assert watcher.of(FlightStatus)[0].stamp_s > 2.0
    assert outcome.ended.reason == "land: The operator asked" and outcome.failures[Node.TRACKER].cause == "it hung"


def test_a_stage_that_cannot_be_built_keeps_the_drone_on_the_ground():
    watcher = Watcher()
    outcome = live({Node.PILOT: PaperPilot, Node.MAPPER: divide_by_zero}, watcher)
    assert not outcome.ended.flew and "mapper" in outcome.ended.reason and not watcher.of(FlightStatus)


def test_land_before_the_start_calls_the_flight_off(tmp_path):
    slow = partial(CountingTracker, tmp_path, build_s=600)
    assert not live({Node.PILOT: PaperPilot, Node.TRACKER: slow}, Watcher(land_after=0)).ended.flew


def test_a_hung_pilot_is_replaced_and_the_map_is_still_saved(tmp_path):
    builders = {
        Node.PILOT: partial(PaperPilot, hang_after=50),
        Node.TRACKER: partial(CountingTracker, tmp_path / "map"),
        Node.RECORDER: partial(Recorder, tmp_path / "record"),
    }
    watcher, threads_before = Watcher(), os.environ.get("OMP_NUM_THREADS")
    outcome = live(builders, watcher, pilot_s=2.0)
    assert outcome.ended.flew and outcome.ended.reason == "The pilot stopped: it hung. Rescued."
    *pictures, ended = read_record(tmp_path / "record")
    assert outcome.map_saved and ended == outcome.ended and isinstance(pictures[-1], VideoPacket)
    assert watcher.of(Preview)[0].jpeg == b"1" and os.environ.get("OMP_NUM_THREADS") == threads_before


def test_a_sentry_that_does_not_load_is_reported_and_the_flight_goes_ahead():
    outcome = live({Node.PILOT: PaperPilot, Node.SENTRY: divide_by_zero}, Watcher(land_after=20))
    assert "Watch for other drones yourself" in outcome.failures[Node.SENTRY].line
    assert outcome.ended.flew and outcome.ended.reason.startswith("land")
