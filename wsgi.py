"""The station for a WSGI server. Use one worker with many threads: see docs/station.md."""

import atexit

from app.settings import load_settings
from app.station.station import Station
from app.web.factory import create_app

station = Station(load_settings())
application = create_app(station)

atexit.register(station.close)
atexit.register(station.flights.stop_flying, "The station was stopped")  # Runs first.
