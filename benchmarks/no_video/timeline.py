"""What a flight spent its time on."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from app.messages import CommandLogged, FlightStatus, Proposal
from benchmarks.no_video.flown import Flight

MODES = ("rc", "go", "turn", "up or down", "hover")
_MOVES = dict.fromkeys(("go", "curve", "left", "right", "forward", "back"), "go")
_MOVES |= dict.fromkeys(("cw", "ccw"), "turn") | dict.fromkeys(("up", "down", "takeoff", "land"), "up or down")
_TICK_S = 0.1
_SHORTEST_SPELL_S = 1.0


@dataclass
class Spell:
    start_s: float  # After take-off.
    what: str
    ticks: Counter[str] = field(default_factory=Counter)  # Of the true track, in each mode.


def modes(flight: Flight) -> list[str]:
    """What the drone had been told to do, at each time of its true track."""
    times_s, changes, is_landing = [-np.inf], ["hover"], False
    for logged in flight.all(CommandLogged):
        word, *numbers = logged.text.split() or [""]
        if logged.direction == "reply":
            mode = "hover" if changes[-1] != "rc" and not is_landing and word.startswith(("ok", "error")) else None
        elif word == "rc":
            mode = "rc" if any(map(int, numbers)) else "hover" if changes[-1] == "rc" else None
        else:
            mode, is_landing = _MOVES.get(word), is_landing or word == "land"
        if mode:
            times_s.append(logged.stamp_s)
            changes.append(mode)
    return [changes[row - 1] for row in np.searchsorted(times_s, flight.truth.times_s)]


def spells(flight: Flight) -> list[Spell]:
    """One for each phase and each thing that the planner said it was doing. Brief ones join the one before."""
    times_s, labels, doing = [-np.inf], [""], ""
    for time_s, message in flight.timed:
        if isinstance(message, Proposal):
            doing = message.doing or message.problem or ""
        elif isinstance(message, FlightStatus):
            times_s.append(time_s)
            labels.append(" / ".join(dict.fromkeys(filter(None, (message.phase, message.detail, doing)))))
    found: list[Spell] = []
    track_s = flight.truth.times_s
    for time_s, row, mode in zip(
        track_s - flight.takeoff_s, np.searchsorted(times_s, track_s), modes(flight), strict=True
    ):
        if 0 <= time_s <= flight.flight_s:
            if not found or found[-1].what != labels[row - 1]:
                found.append(Spell(time_s, labels[row - 1]))
            found[-1].ticks[mode] += 1
    kept: list[Spell] = []
    for spell in found:
        if kept and (spell.what == kept[-1].what or spell.ticks.total() * _TICK_S < _SHORTEST_SPELL_S):
            kept[-1].ticks += spell.ticks
        else:
            kept.append(spell)
    return kept


def lines(flight: Flight) -> list[str]:
    found = spells(flight)
    total = Spell(flight.flight_s, "in all", sum((spell.ticks for spell in found), Counter()))
    head = f"{'from, s':>7} " + " ".join(f"{mode:>{max(len(mode), 5)}}" for mode in MODES)
    return [head] + [
        f"{spell.start_s:7.1f} "
        + " ".join(f"{spell.ticks[mode] * _TICK_S:{max(len(mode), 5)}.1f}" for mode in MODES)
        + f"  {spell.what}"
        for spell in (*found, total)
    ]
