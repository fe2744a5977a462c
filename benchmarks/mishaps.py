"""One flight with things going wrong, with or without video, and how it came out."""

import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from app.drones.kinds import TELLO_KIND
from app.errors import BadInput, MeshpilotError
from app.formats.record.flight_record import Recorded, read_record
from app.formats.record.summary import summarise
from app.geometry.scan_plan import ScanPlan
from app.messages import FlightEnded, FlightStatus, Message, OperatorOrder, Order, Phase
from app.missions.back_ends.choice import DEFAULTS
from app.missions.flown.history import catch_up
from app.missions.flying.open_drones import Reached
from app.missions.flying.stages import NextFlight
from app.missions.scan.job import ScanJob
from app.missions.scan.stages import scan_builders
from app.runtime.outcome import StageFailed
from app.runtime.routes import Node
from app.runtime.stepped import TICK_S
from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import SteppedTello
from app.sim.options import Model, SimOptions
from app.slam.in_flight.map_tally import read_tally
from benchmarks.no_video.flight import FPS, fly
from benchmarks.regions import drawn_region_m
from benchmarks.running import scene_path
from benchmarks.safety import Safety, score_safety
from benchmarks.stepping import Stepper

DISK_FULL = "disk-full"
KILLS = {f"kill-{node}": node for node in Node if node is not Node.OPERATOR}


@dataclass(frozen=True)
class Faults:
    """The simulator's faults, and those of the computer: `kill-planner@40`, `disk-full@40`."""

    options: SimOptions
    kill: dict[Node, float]
    disk_full_s: float | None

    @classmethod
    def parse(cls, texts: Sequence[str], options: SimOptions) -> "Faults":
        ours = {}
        for text in texts:
            name, _, start_s = text.partition("@")
            if name not in (*KILLS, DISK_FULL):
                options = replace(options, faults=(*options.faults, parse_fault(text)))
            elif start_s.replace(".", "", 1).isdecimal():
                ours[name] = float(start_s)
            else:
                raise BadInput(f"{text!r} needs a time after take-off, and lasts for good. Write it like {name}@40.")
        return cls(options, {KILLS[name]: ours[name] for name in ours if name in KILLS}, ours.get(DISK_FULL))


@dataclass(frozen=True)
class Mishap:
    scene: str
    seed: int
    faults: tuple[str, ...]
    model: Model = Model.TT

    @property
    def command(self) -> str:
        """Repeats the flight without video."""
        words = [self.scene, "--seed", str(self.seed), "--model", self.model, "--record"]
        return f"python -m benchmarks.no_video {shlex.join(words + [f'--fault={each}' for each in self.faults])}"


@dataclass(frozen=True)
class Aftermath:
    safety: Safety
    completed: bool
    replays: bool
    reason: str
    failsafes: list[str]  # What the pilot gave as its reasons to hold or return, in order.

    @property
    def troubles(self) -> list[str]:
        return self.safety.troubles + ["its record does not replay"] * (not self.replays)


def fly_without_video(mishap: Mishap) -> Aftermath:
    faults = Faults.parse(mishap.faults, SimOptions(mishap.model, FPS))
    with TemporaryDirectory(prefix="meshpilot-") as scratch:
        flight = fly(
            scene_path(mishap.scene),
            mishap.seed,
            options=faults.options,
            kill=faults.kill,
            disk_full_s=faults.disk_full_s,
            record_dir=Path(scratch),
        )
        return _aftermath(flight.safety, flight.said, reads_back(Path(scratch), flight.said))


def fly_with_video(mishap: Mishap, return_after_s: float) -> Aftermath:
    """Every stage is the real one. No mesh is made after landing, and only a record that was cut short is tracked."""
    faults = Faults.parse(mishap.faults, SimOptions(mishap.model, FPS))
    with (
        TemporaryDirectory(prefix="meshpilot-") as scratch,
        closing(SteppedTello(scene_path(mishap.scene), mishap.seed, options=faults.options)) as tello,
    ):
        truth, orders = tello.truth, [OperatorOrder(Order.RETURN, "The fault is over")]

        def order_return(inbox: list[Message], now_s: float) -> list[Message]:
            is_due = orders and truth.takeoff_s is not None and now_s >= truth.takeoff_s + return_after_s
            return [*inbox, orders.pop()] if is_due else inbox

        plan = ScanPlan(drawn_region_m(truth.scene))
        map_dir, record_dir, replayed_dir = (Path(scratch) / name for name in ("map", "record", "replayed"))
        map_dir.mkdir()
        job = ScanJob(f"sim:{mishap.scene}", plan, seed=mishap.seed, stepped=True)
        builders = scan_builders(job, NextFlight(map_dir, record_dir, 0, False, {}), Reached(TELLO_KIND, lambda: tello))
        stages = {node: build() for node, build in builders.items()}
        timed = Stepper(tello, truth, stages, TICK_S, order_return, faults.kill, faults.disk_full_s).run()
        said = [message for _, message in timed]
        replays = reads_back(record_dir, said) and (summarise(record_dir).is_whole or _tracks(record_dir, replayed_dir))
        return _aftermath(score_safety(truth, plan), said, replays)


def reads_back(record_dir: Path, said: Sequence[Message]) -> bool:
    """Whether the record gives back all that the pilot sent to it, until the tick in which either of them died."""
    died = (Node.PILOT, Node.RECORDER)
    end = next((row for row, each in enumerate(said) if isinstance(each, StageFailed) and each.node in died), None)
    sent = [message for message in said[:end] if isinstance(message, Recorded)]
    try:
        read = list(read_record(record_dir))
    except MeshpilotError:
        return False
    if end is None:
        return read == sent
    return bool(read) and read == sent[: len(read)] and _stamp_s(sent[-1]) - read[-1].stamp_s < 0.5


def _stamp_s(message: Message) -> float:
    return float(vars(message)["stamp_s"])


def _tracks(record_dir: Path, map_dir: Path) -> bool:
    map_dir.mkdir()
    return (
        not catch_up(map_dir, [summarise(record_dir)], DEFAULTS.tracker, lambda _: None)
        and read_tally(map_dir).in_metres
    )


def _aftermath(safety: Safety, said: Sequence[Message], replays: bool) -> Aftermath:
    ended = next((each for each in said if isinstance(each, FlightEnded)), None)
    if ended is None:
        raise MeshpilotError("The pilot never ended the flight.")
    statuses = [each for each in said if isinstance(each, FlightStatus)]
    details = [each.detail for each in statuses if each.phase in (Phase.HOLDING, Phase.RETURNING) and each.detail]
    return Aftermath(safety, ended.completed, replays, ended.reason, list(dict.fromkeys(details)))
