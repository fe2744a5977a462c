"""`meshpilot demo`."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import click

from app.cli.caches import users_environment
from app.cli.commands import scan
from app.cli.commands.serve import data_dir_option, run_station
from app.errors import BadInput
from app.settings import load_settings
from app.station.plans.scan_request import ScanRequest
from app.station.simulation.scenes import TARGETS
from app.station.simulation.top_views import top_view
from app.station.station import Station
from app.web.server import listen

_SHED = TARGETS["shed"]
_DRONE, _TARGET = f"sim:{_SHED.name}", f"{_SHED.ahead_m},0,{_SHED.region_radius_m}"


@click.command("demo")
@click.option("--headless", is_flag=True, help="Fly the same scan with no station and no browser.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="The result folder, with --headless.")
@data_dir_option
@click.pass_context
def command(context: click.Context, headless: bool, out: Path | None, data_dir: Path | None) -> int | None:
    """Start the station and scan a simulated shed."""
    if headless != (out is not None):
        raise BadInput("--headless and --out DIR go together. Give both, or neither to watch in the browser.")
    settings = load_settings(data_dir=data_dir)
    if headless:
        return context.invoke(scan.command, url=_DRONE, target=_TARGET, out=out, yes=True)
    try:
        listener = listen(settings.host, settings.port)
    except BadInput:
        listener = listen(settings.host, 0)
    return run_station(listener, settings, when_ready=_show_scan)


def _show_scan(station: Station, link: str) -> None:
    if not station.flights.running():  # One that an earlier station left running is shown instead.
        top_view(station.data_dir, _SHED.name, is_flying=lambda: False)  # It is not drawn during a flight.
        station.flights.start("Demo: shed", ScanRequest.from_body({"drone": _DRONE}, station.settings))
    _open_browser(link)


def _open_browser(link: str) -> None:
    # With no display, Python would start a text browser in this terminal.
    if sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        command = [sys.executable, "-P", "-m", "webbrowser", link]  # `webbrowser.open` takes no environment.
        opener = subprocess.Popen(command, env=users_environment(), stdout=subprocess.DEVNULL)
        threading.Thread(target=opener.wait, daemon=True).start()
