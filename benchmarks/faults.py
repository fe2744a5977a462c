"""Flights with faults: `python -m benchmarks.faults each`, `random` or `each --video`."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import click

from app.sim.faults.catalogue import GRID, OF_A_LONE_TELLO, POWER_ON, Fault, random_faults, typical_fault
from app.sim.options import TELLO_MODELS, Model
from app.sim.scenes.catalogue import BUILT_IN
from app.sim.unit import random_stream
from benchmarks.mishaps import DISK_FULL, KILLS, Aftermath, Mishap, fly_with_video, fly_without_video
from benchmarks.running import table_head, table_row, target_scenes
from benchmarks.safety import HOME_M, LEAST_CLEARANCE_M
from benchmarks.study import Crash, Study, study_options

NAMES = (*OF_A_LONE_TELLO, DISK_FULL, *KILLS)
_OFFBOARD_START_S = 40.0
_VIDEO_START_S, _VIDEO_LASTS_S, _VIDEO_TURN_S = 20.0, 6.0, 12.0
_BRIEF_IN_A_FLIGHT = 3
_GROUNDING = "battery-low"  # No other fault can act beside it.
_KILLED_SHARE, _DISK_FULL_SHARE = 0.2, 0.05


def timed_fault(name: str, lasting: bool) -> str:
    if name in (DISK_FULL, *KILLS):
        return f"{name}@{_OFFBOARD_START_S:g}"
    fault = typical_fault(name)
    return str(replace(fault, duration_s=math.inf) if lasting and fault.start_s != POWER_ON else fault)


def video_flights(names: Sequence[str]) -> list[tuple[tuple[str, ...], float]]:
    """Each flight's faults, and when to order it home. Video is dear, so faults share flights.

    Brief ones come one after the other. One that ends a flight has no timed fault beside it.
    """
    brief, standing = [], []
    flights: list[tuple[list[str], float]] = []
    for name in names:
        if name in (DISK_FULL, *KILLS):
            flights.append(([f"{name}@{_VIDEO_START_S:g}"], _VIDEO_START_S + _VIDEO_TURN_S))
        elif name.endswith("outage"):
            outage = replace(typical_fault(name), start_s=_VIDEO_START_S)
            flights.append(([str(outage)], _VIDEO_START_S + outage.duration_s + _VIDEO_TURN_S))
        elif typical_fault(name).start_s != POWER_ON:
            brief.append(name)
        elif name != _GROUNDING:
            standing.append(name)
    count = math.ceil(len(brief) / _BRIEF_IN_A_FLIGHT)
    for group in (brief[first::count] for first in range(count)):
        starts_s = [_VIDEO_START_S + turn * _VIDEO_TURN_S for turn in range(len(group) + 1)]
        faults = [str(Fault(name, start_s, _VIDEO_LASTS_S)) for name, start_s in zip(group, starts_s, strict=False)]
        flights.append((faults, starts_s[-1]))
    for _ in range(math.ceil(len(standing) / 2) - len(flights)):
        flights.append(([], _VIDEO_START_S + _VIDEO_TURN_S))
    for number, name in enumerate(standing):
        flights[number % len(flights)][0].append(name)
    flights += [([_GROUNDING], _VIDEO_START_S)] * (_GROUNDING in names)
    return [(tuple(faults), over_s) for faults, over_s in flights]


def random_mishap(seed: int) -> Mishap:
    rng, faults = random_stream(seed, "mishap"), [str(fault) for fault in random_faults(seed)]
    if rng.uniform() < _KILLED_SHARE:
        faults.append(f"{rng.choice(list(KILLS))}@{rng.uniform(2, 120):.1f}")
    if rng.uniform() < _DISK_FULL_SHARE:
        faults.append(f"{DISK_FULL}@{rng.uniform(2, 120):.1f}")
    return Mishap(list(BUILT_IN)[seed % len(BUILT_IN)], seed, tuple(faults), Model(rng.choice(TELLO_MODELS)))


def totals(flown: Sequence[Aftermath], crashes: int) -> list[str]:
    def count(happened: Callable[[Aftermath], bool]) -> str:
        return str(sum(map(happened, flown)))

    rows = {
        "Flights": str(len(flown) + crashes),
        "Crashes of a stage": str(crashes),
        "Collisions": count(lambda each: each.safety.collided),
        "Fence breaches": count(lambda each: each.safety.outside_fence_m > 0),
        "Motors cut in the air": count(lambda each: each.safety.motors_cut),
        "Least clearance, m": f"{min((each.safety.clearance_m for each in flown), default=math.nan):.2f}",
        f"Nearer than {LEAST_CLEARANCE_M} m": count(lambda each: each.safety.clearance_m < LEAST_CLEARANCE_M),
        "Landed on the target": count(lambda each: each.safety.on_target),
        f"Landed within {HOME_M} m of take-off": count(lambda each: each.safety.at_home),
        "Scans completed": count(lambda each: each.completed),
        "Records that replay": count(lambda each: each.replays),
    }
    return [table_head("What | Count"), *(table_row(*row) for row in rows.items())]


def _report(results: Mapping[str, Aftermath | Crash], commands: Mapping[str, str]) -> None:
    flown = [each for each in results.values() if isinstance(each, Aftermath)]
    click.echo("\n".join(totals(flown, len(results) - len(flown))))
    failures = []
    for key, result in results.items():
        troubles = [result.cause] if isinstance(result, Crash) else result.troubles
        if isinstance(result, Aftermath) and result.safety.clearance_m < LEAST_CLEARANCE_M:
            troubles.append(f"clearance {result.safety.clearance_m:.2f} m")
        if troubles:
            failures.append(f"{key}: {', '.join(troubles)}\n    {commands[key]}")
    sys.exit("\n".join(failures) or None)


@click.group()
def main() -> None:
    """Each command prints Markdown, and fails with a way to repeat every flight that was unsafe."""


@main.command()
@click.option("--fault", "names", multiple=True, type=click.Choice(NAMES), metavar="NAME", help="Left out, all.")
@click.option("--grid", is_flag=True, help="Video, telemetry and replies against each kind of failure.")
@click.option("--scene", default="shed", show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--lasting", is_flag=True, help="No fault ever clears.")
@click.option("--video", is_flag=True, help="With video and every real stage. Return is ordered after the faults.")
@study_options("faults")
def each(study: Study, names: Sequence[str], grid: bool, scene: str, seed: int, lasting: bool, video: bool) -> None:
    """Each kind of fault once."""
    target_scenes([scene])
    trials: dict[str, Callable[[], Aftermath]] = {}
    commands, faults = {}, {}
    chosen = [*names, *GRID * grid] or NAMES
    if video and lasting:
        raise click.UsageError("Flights with video are kept short. Leave out --lasting or --video.")
    for group, over_s in video_flights(chosen) if video else [((timed_fault(name, lasting),), 0.0) for name in chosen]:
        mishap, key = Mishap(scene, seed, group), f"{' '.join(group)} {scene} {seed}" + " video" * video
        faults[key], commands[key], trials[key] = ", ".join(group), mishap.command, partial(fly_without_video, mishap)
        if video:
            trials[key] = partial(fly_with_video, mishap, over_s)
            options = " ".join(f"--fault {fault.partition('@')[0]}" for fault in group)
            commands[key] = f"python -m benchmarks.faults each --video --again {options} --scene {scene} --seed {seed}"
    results = study.run(Aftermath, trials)
    click.echo(table_head("Fault | Flight, s | Clearance, m | Landed off, m | Held or returned for | Ending"))
    for key, result in results.items():
        if isinstance(result, Aftermath):
            safety = result.safety
            figures = f"{safety.flight_s:.0f}", f"{safety.clearance_m:.2f}", f"{safety.home_miss_m:.2f}"
            failsafes = [why for why in result.failsafes if why.rstrip(".") not in result.reason]
            click.echo(table_row(faults[key], *figures, "; ".join(failsafes[:2]) or "-", result.reason))
    click.echo()
    _report(results, commands)


@main.command()
@click.option("--flights", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--seed", "seeds", type=click.IntRange(min=0), multiple=True, help="Only these flights.")
@study_options("random-faults")
def random(study: Study, flights: int, seeds: Sequence[int]) -> None:
    """Flights without video. The seed draws the scene, the Tello's model, its faults, and which stage dies."""
    mishaps = {f"flight {seed}": random_mishap(seed) for seed in seeds or range(flights)}
    results = study.run(Aftermath, {key: partial(fly_without_video, mishap) for key, mishap in mishaps.items()})
    _report(results, {key: mishap.command for key, mishap in mishaps.items()})


if __name__ == "__main__":
    main()
