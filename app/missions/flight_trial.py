"""Refuses a back end that is too slow to fly with, before the drone is touched."""

import multiprocessing
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection

from app.errors import BadInput, MeshpilotError
from app.missions.back_ends import DEFAULT_DEPTH, KLT, SWEEP, BackEnds
from app.plug_ins import describe
from app.runtime.live import one_thread_each

_SPAWN = multiprocessing.get_context("spawn")
_PATIENCE_S = 300.0  # The first run after installing also compiles.


def try_out(back_ends: BackEnds, say: Callable[[str], None]) -> None:
    """In a process of its own, as in flight: torch and a user's code must stay out of the one that lands the drone."""
    if _is_ours_on_the_cpu(back_ends):
        return
    say("Timing the tracker and the depth method on this computer ...")
    answers, sender = _SPAWN.Pipe(duplex=False)
    process = _SPAWN.Process(target=_answer, args=(back_ends, sender), name="meshpilot trial")
    with sender, one_thread_each():
        process.start()
    try:
        with answers:
            answer = answers.recv() if answers.poll(_PATIENCE_S) else _refusal(f"took over {_PATIENCE_S:.0f} s")
    except (EOFError, BrokenPipeError):
        answer = _refusal("crashed")
    finally:
        process.kill()
        process.join()
    if isinstance(answer, MeshpilotError):
        raise answer
    for line in answer:
        say(line)


def _is_ours_on_the_cpu(back_ends: BackEnds) -> bool:
    depth = back_ends.depth.name if back_ends.depth else DEFAULT_DEPTH["live", "cpu"]
    if (back_ends.tracker.name, depth) != (KLT, SWEEP):
        return False
    from app.depth.gpu import has_driver

    return not has_driver()


def _refusal(what: str) -> BadInput:
    return BadInput(
        f"A short trial of the tracker and the depth method {what}, so the drone stays down. "
        "Leave out --tracker and --depth, or set MESHPILOT_DEVICE=cpu."
    )


def _answer(back_ends: BackEnds, answers: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the other ends this one.
    from app.missions.flight_speed import check_speed

    try:
        answers.send(check_speed(back_ends))
    except MeshpilotError as error:
        answers.send(BadInput(str(error)))
    except Exception as error:
        answers.send(_refusal(f"failed with {describe(error)}"))
