"""`meshpilot demo`."""

import os
import sys
import threading
import webbrowser
from pathlib import Path

import click
import shapely
from shapely.geometry import mapping

from app.cli import scan
from app.cli.serve import data_dir_option, run_station
from app.errors import BadInput
from app.formats.regions import circle_region
from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import DEFAULT_STANDOFF_M
from app.settings import load_settings
from app.station.scan_request import ScanRequest
from app.station.station import Station
from app.web.server import listen

_DRONE = "sim:shed"
_TARGET = "6,0,2.5"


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
        station.flights.start_scan("Demo: shed", _request())
    _open_browser(link)


def _open_browser(link: str) -> None:
    # With no display, Python would start a text browser in this terminal.
    if sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()


def _request() -> ScanRequest:
    region = shapely.transform(circle_region(_TARGET), Takeoff(0.0, 0.0, heading_deg=0.0).to_earth)
    features = [
        {"type": "Feature", "properties": {}, "geometry": mapping(region)},
        {"type": "Feature", "properties": {"heading": 0}, "geometry": {"type": "Point", "coordinates": [0, 0]}},
    ]
    return ScanRequest(_DRONE, {"type": "FeatureCollection", "features": features}, DEFAULT_STANDOFF_M, None)
