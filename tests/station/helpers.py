import shutil
import sys
import time
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import psutil

from app.formats.report.report_file import Report
from app.geometry.geodesy import Takeoff
from app.station.flights.process import find_flight
from app.station.flights.scene import Lane
from app.station.plans.scan_request import ScanRequest
from app.store.models import MissionStatus

REFUSING_DRONE, LATE_DRONE = "sim:dovecote", "sim:trailer"  # The stories of scripted_flight.py.
SCRIPTED_FLIGHT = (sys.executable, "-m", "tests.station.scripted_flight")
TAKEOFF = Takeoff(100.0, 14.0, 30.0)
RECTANGLE_M = [(4, -1.5), (8, -1.5), (8, 1.5), (4, 1.5), (4, -1.5)]


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def region_geojson(corners_m=RECTANGLE_M, takeoff=TAKEOFF):
    outline = takeoff.to_earth(np.array(corners_m, dtype=float)).tolist()
    point = feature("Point", [takeoff.longitude_deg, takeoff.latitude_deg], heading=takeoff.heading_deg)
    return {"type": "FeatureCollection", "features": [feature("Polygon", [outline]), point]}


def scan_request(drone="sim:shed"):
    return ScanRequest(drone, region_geojson(), 3.0, None)


def add_mission(station, result_dir, kind="scan", name="Shed"):
    """Copies a result folder in as a finished mission."""
    mission = station.missions.add(kind, name, asdict(scan_request()) if kind == "scan" else {})
    shutil.copytree(result_dir, station.missions.folder(mission))
    station.missions.end(mission.id, MissionStatus(Report.load(result_dir).status), None)
    return station.missions.get(mission.id)


def eventually(look, timeout_s=90):
    deadline_s = time.monotonic() + timeout_s
    while not (seen := look()):
        assert time.monotonic() < deadline_s, "It did not happen"
        time.sleep(0.05)
    return seen


def shown(station, kind, lane=Lane.STATE):
    return [entry.content for entry in station.flights.latest.scene.since(lane, 0) if isinstance(entry.content, kind)]


def kill_flights(data_dir):
    for folder in data_dir.resolve().glob("missions/*"):
        if flight := find_flight(folder):
            with suppress(psutil.NoSuchProcess):
                for process in [*flight.children(recursive=True), flight]:
                    process.kill()
