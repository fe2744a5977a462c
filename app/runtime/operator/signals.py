"""The signals by which a user, a terminal or the system asks a flight to end."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REASONS = {
    "SIGINT": "Ctrl-C was pressed",
    "SIGTERM": "The system asked the program to end",
    "SIGHUP": "The terminal was closed",
    "SIGQUIT": "Ctrl-\\ was pressed",
    "SIGTSTP": "Ctrl-Z was pressed",
    "SIGBREAK": "Ctrl-Break was pressed, or the console was closed",
}


@contextmanager
def catching_signals(handle: Callable[[str, str], None]) -> Iterator[None]:
    """`handle` gets the signal's name and a reason. It interrupts the main thread, so it must take no lock."""

    def on_signal(number: int, _frame: object) -> None:
        name = signal.Signals(number).name
        handle(name, _REASONS[name])

    numbers = [getattr(signal, name) for name in _REASONS if hasattr(signal, name)]
    previous = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
