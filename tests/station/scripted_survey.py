"""Stands in for `meshpilot survey`: it plans with the real planner, and its made-up drones creep along those routes.

They fly until each is told to return or to land. A pilot takes over drone 2 when it is told to hold.
"""

import argparse
import io
import queue
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from app import messages as m
from app.drones.kinds import mavlink_kind
from app.formats.mission.folder import claim
from app.formats.report.report_file import DroneTally, Report, SurveyTally
from app.formats.routes import ROUTES_FILE, write_routes
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.survey_site import survey_site
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings, write_buildings
from app.formats.survey.folder import SurveyFolder
from app.geometry.buildings import Building
from app.geometry.geodesy import Origin
from app.messages.survey import CellState, SurveyPicture
from app.missions.survey.check import preview_survey
from app.missions.survey.job import SurveyJob
from app.runtime.operator.flight_link import FlightServer

TICK_S = 0.2
FOUND_IN_FLIGHT_M = Building(shapely.box(40, -30, 52, -20), 0.45)
COLOURS = ["red", "lime", "blue"]
_AFTER = {m.Order.HOLD: m.Phase.HOLDING, m.Order.RESUME: m.Phase.SURVEYING}


def jpeg(drone):
    file = io.BytesIO()
    Image.new("RGB", (64, 48), COLOURS[(drone - 1) % 3]).save(file, "JPEG")
    return file.getvalue()


def picture_of(preview, buildings_m):
    grid = preview.plan.grid
    states = np.full(len(grid), CellState.GLANCED, "u1")
    for route in preview.routes:
        states[list(route.cells)] = CellState.PLANNED
        states[list(route.cells[:1])] = CellState.SEEN
    corners_m = np.array([outline.exterior.coords[:4] for outline in grid.outlines_m])
    routes = tuple(preview.routes)
    return SurveyPicture(preview.takeoff, "a <b>close</b> look", 0.25, buildings_m, routes, corners_m, states, states)


def obey(given, phases, server):
    drones, order = ([given.drone], given.message) if isinstance(given, m.ToDrone) else (list(phases), given)
    for drone in (drone for drone in drones if phases[drone] is not m.Phase.LANDED):
        print("order:", order.order, "to", drone)
        is_taken = (order.order, drone) == (m.Order.HOLD, 2)
        phases[drone] = m.Phase.TAKEN_OVER if is_taken else _AFTER.get(order.order, m.Phase.LANDED)
        if phases[drone] is m.Phase.LANDED:
            server.publish(m.FromDrone(drone, m.FlightEnded(0.0, True, order.order is m.Order.RETURN, order.reason)))
    return order


def fly(server, orders, routes):
    """Returns the last order."""
    phases, started_s = {route.drone: m.Phase.SURVEYING for route in routes}, time.monotonic()
    for route in routes:
        server.publish(m.FromDrone(route.drone, m.CommandLogged(0.0, "sent", f"arm {route.drone}")))
    while True:
        now_s = time.monotonic() - started_s
        while not orders.empty():
            last = obey(orders.get(), phases, server)
            if set(phases.values()) == {m.Phase.LANDED}:
                return last
        for route in routes:
            line = shapely.LineString(route.points_m[:, :2])
            place_m = (*line.interpolate(min(20 + 5 * now_s, line.length)).coords[0], 20.0 + 10 * route.drone)
            battery_pct = 100.0 - 10 * route.drone
            status = m.FlightStatus(now_s, phases[route.drone], "", now_s, 0, battery_pct, 0.1, 0.1, 0.1, place_m, 0.0)
            member = m.MemberStatus(now_s, m.Duty.WORKING, now_s, place_m, (0, 0, 0), 0.0, 1.0, battery_pct)
            for message in (status, member, m.Preview(now_s, jpeg(route.drone))):
                server.publish(m.FromDrone(route.drone, message))
        time.sleep(TICK_S)


def main():
    parser = argparse.ArgumentParser()
    for argument in ("kind", "area", "--out", "--buildings"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--drone", action="append")
    parser.add_argument("--yes", action="store_true", required=True)
    options = parser.parse_args()
    site, known = survey_site(read_drawing(options.area)), options.buildings and read_buildings(options.buildings)
    kinds = [mavlink_kind()] * len(options.drone)
    preview = preview_survey(SurveyJob(site, kinds, site.settings.minutes, buildings_deg=known))
    out, frame, buildings_m = options.out, preview.takeoff, (*preview.buildings_m, FOUND_IN_FLIGHT_M)
    with claim(out, {"kind": "survey"}, [options.buildings.name] if options.buildings else []):
        SurveyFolder(out).save_setup(preview.layout.setup)
        orders = queue.SimpleQueue()
        server = FlightServer(out, orders.put)
        server.publish(picture_of(preview, buildings_m))
        order = fly(server, orders, preview.routes)
        completed = order.order is m.Order.RETURN
        server.publish(m.FlightEnded(0.0, True, completed, order.reason))
        write_buildings(out / BUILDINGS_FILE, [building.moved(frame.to_earth) for building in buildings_m])
        write_routes(out / ROUTES_FILE, preview.routes, preview.plan, frame)
        drones = tuple(DroneTally(route.drone, 1, 30.0, route.seconds, 200.0) for route in preview.routes)
        tally = SurveyTally(True, preview.plan.area_m.area, 600.0, len(buildings_m), len(buildings_m) - 1, 40, 8, 6)
        report = Report("complete" if completed else "partial", warnings=() if completed else (order.reason,))
        origin = Origin(frame.longitude_deg, frame.latitude_deg, frame.heading_deg)
        replace(report, coverage=0.25, origin=origin, origin_source="gps", survey=replace(tally, drones=drones)).save(
            out
        )
        server.close()
    return int(not completed)
