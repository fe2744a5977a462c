"""`meshpilot serve`."""

import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import click

from app.cli.console.flight import FlightConsole
from app.runtime.operator.signals import catching_signals
from app.settings import Settings, load_settings
from app.station.flights.connection import Flight
from app.station.flights.process import PROGRAM
from app.station.station import Station
from app.web.server import greeting, listen, serving

_POLL_S = 0.1

data_dir_option = click.option(
    "--data-dir", type=click.Path(path_type=Path), metavar="DIR", help="For the database and the missions."
)


@click.command("serve")
@click.option("--host", metavar="H", help="The address to listen on. Left out, only this computer can connect.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="P", help="8765 if left out; 0 takes a free one.")
@data_dir_option
def command(host: str | None, port: int | None, data_dir: Path | None) -> int:
    """Start the control station. Ctrl-C lands a flying drone, then stops the station."""
    settings = load_settings(host=host or None, port=port, data_dir=data_dir)
    return run_station(listen(settings.host, settings.port), settings)


def run_station(
    listener: socket.socket,
    settings: Settings,
    when_ready: Callable[[Station, str], None] | None = None,
    program: Sequence[str] = PROGRAM,
) -> int:
    """Serves until a signal comes. Gives the exit status: 1 if that cut a flight short."""
    stops: list[str] = []
    under_nohup = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN

    def on_signal(name: str, reason: str) -> None:
        if not (name == "SIGHUP" and under_nohup):
            stops.append(reason)

    with (
        catching_signals(on_signal),
        closing(FlightConsole(confirmed=True)) as console,
        serving(listener, settings, program) as (station, link),
    ):
        console.say(greeting(settings.host, link))
        if when_ready and not stops:
            when_ready(station, link)
        console.say("Ctrl-C stops it, and lands the drone if it is flying.")
        _wait_until(lambda: bool(stops))
        flight = station.flights.stop_flying(stops[0])
        if flight is None:
            return 0
        cut_short = not flight.down.is_set()
        _see_out(flight, console.say, is_impatient=lambda: len(stops) > 1)
        return int(cut_short)


def _see_out(flight: Flight, say: Callable[[str], None], is_impatient: Callable[[], bool]) -> None:
    def wait_for(event: threading.Event, doing: str) -> None:
        if not (event.is_set() or is_impatient()):
            say(f"{doing} Press Ctrl-C again to let that finish in the background.")
        _wait_until(lambda: event.is_set() or is_impatient())

    wait_for(flight.down, "Landing the drone, at home if it has GPS.")
    wait_for(flight.over, "Saving what was captured.")
    say(f"The mission's files {'are' if flight.over.is_set() else 'will be'} in {flight.folder}")


def _wait_until(is_so: Callable[[], bool]) -> None:
    # Polled, because a signal's handler may take no lock, and on Windows does not interrupt one.
    while not is_so():
        time.sleep(_POLL_S)
