"""`python -m benchmarks.limits [WORD...]`, on Linux. A word picks the inputs that have it in their name."""

import gc
import multiprocessing
import resource
import sys
import time
from contextlib import chdir
from multiprocessing.connection import Connection
from tempfile import TemporaryDirectory
from typing import Any

import click
import psutil

from app.errors import MeshpilotError
from benchmarks.limits.cases import COSTLY, PAST_A_LIMIT, Case
from benchmarks.running import table_head, table_row

_CAP_BYTES, _CAP_CPU_S = 10**9, 4  # Over what the imports take.


def _read_under_cap(case: Case, built: Any, results: Connection) -> None:
    cap_bytes = psutil.Process().memory_info().data + _CAP_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (cap_bytes, cap_bytes))
    resource.setrlimit(resource.RLIMIT_CPU, (_CAP_CPU_S, _CAP_CPU_S))
    began_s, began_kb = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:
        case.read(built)
        answer, is_right = "No error", case.answer is None
    except MeshpilotError as error:
        answer, is_right = str(error), case.answer is not None and case.answer in str(error)
    except Exception as error:
        answer, is_right = repr(error), False
    grown_mb = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - began_kb) / 1000
    results.send((is_right, f"{time.process_time() - began_s:.2f}", f"{grown_mb:.0f}", answer[:200]))


def measure(case: Case) -> tuple[bool, str, str, str]:
    """Whether the answer is right, the CPU seconds, the peak of added memory in MB, and the answer."""
    context = multiprocessing.get_context("fork")
    received, results = context.Pipe(duplex=False)
    with TemporaryDirectory(prefix="meshpilot-") as folder, chdir(folder):
        child = context.Process(target=_read_under_cap, args=(case, case.build(), results))
        child.start()
        child.join()
    return received.recv() if received.poll() else (False, "-", "-", "It passed a cap, and was killed")


@click.command()
@click.argument("words", nargs=-1)
def main(words: tuple[str, ...]) -> None:
    click.echo(table_head("Input | CPU, s | Peak MB | Answer"))
    gc.freeze()  # Or each child would pay for copying all that the collector visits.
    wrong = 0
    for case in (*PAST_A_LIMIT, *COSTLY):
        if not words or any(word.lower() in case.name.lower() for word in words):
            is_right, *cost, answer = measure(case)
            click.echo(table_row(case.name, *cost, answer if is_right else f"**Wrong:** {answer}"))
            wrong += not is_right
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
