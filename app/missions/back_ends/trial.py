"""Refuses a back end that is too slow to fly with, or weights that do not load, before the drone is touched."""

import multiprocessing
import signal
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from app.errors import BadInput, MeshpilotError
from app.missions.back_ends.choice import DEFAULT_DEPTH, KLT, SWEEP, BackEnds
from app.plug_ins import describe, weights_digest
from app.runtime.live.runner import one_thread_each

_SPAWN = multiprocessing.get_context("spawn")
_PATIENCE_S = 300.0  # The first run after installing also compiles.


def try_out(back_ends: BackEnds, say: Callable[[str], None]) -> None:
    """In a process of its own, as in flight: torch and a user's code must stay out of the one that lands the drone."""
    if _is_ours_on_the_cpu(back_ends):
        return
    say("Timing the tracker and the depth method on this computer ...")
    mend = "Leave out --tracker and --depth, or set MESHPILOT_DEVICE=cpu."
    for line in _apart(partial(_check_speed, back_ends), "the tracker and the depth method", mend):
        say(line)


def try_networks(detector: Path | None, depth: Path | None = None, obstacles: Path | None = None) -> None:
    """Loads the weights that a user has given, likewise apart."""
    digests = [weights_digest(weights) for weights in (detector, depth, obstacles)]  # Refuses a missing file at once.
    if any(digests):
        _apart(partial(_load_networks, detector, depth, obstacles), "your weights", "Check them, or leave them out.")


def _is_ours_on_the_cpu(back_ends: BackEnds) -> bool:
    depth = back_ends.depth.name if back_ends.depth else DEFAULT_DEPTH["live", "cpu"]
    if (back_ends.tracker.name, depth) != (KLT, SWEEP):
        return False
    from app.depth.stereo.gpu import has_driver

    return not has_driver()


def _check_speed(back_ends: BackEnds) -> list[str]:
    from app.missions.back_ends.speed import check_speed

    return check_speed(back_ends)


def _load_networks(detector: Path | None, depth: Path | None, obstacles: Path | None) -> list[str]:
    from app.depth.single import SingleImageDepth
    from app.perception.drones import load_drone_detector
    from app.perception.obstacles import ObstacleSensor

    if detector:
        load_drone_detector(detector)
    if depth:
        SingleImageDepth(depth)
    if obstacles:
        ObstacleSensor(obstacles)
    return []


def _apart(trial: Callable[[], list[str]], subject: str, mend: str) -> list[str]:
    refusal = partial(_refusal, subject, mend)
    answers, sender = _SPAWN.Pipe(duplex=False)
    process = _SPAWN.Process(target=_answer, args=(trial, refusal, sender), name="meshpilot trial")
    with sender, one_thread_each():
        process.start()
    try:
        with answers:
            answer = answers.recv() if answers.poll(_PATIENCE_S) else refusal(f"took over {_PATIENCE_S:.0f} s")
    except (EOFError, BrokenPipeError):
        answer = refusal("crashed")
    finally:
        process.kill()
        process.join()
    if isinstance(answer, MeshpilotError):
        raise answer
    return list(answer)


def _refusal(subject: str, mend: str, what: str) -> BadInput:
    return BadInput(f"A short trial of {subject} {what}, so the drone stays down. {mend}")


def _answer(trial: Callable[[], list[str]], refusal: Callable[[str], BadInput], answers: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the other ends this one.
    try:
        answers.send(trial())
    except MeshpilotError as error:
        answers.send(BadInput(str(error)))
    except Exception as error:
        answers.send(refusal(f"failed with {describe(error)}"))
