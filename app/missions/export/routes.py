"""A survey's routes, or a scan's rings, as files that other apps fly."""

import io
import zipfile
from dataclasses import dataclass

import numpy as np

from app.errors import BadInput
from app.formats.routes import Itinerary, RouteFormat, Waypoint
from app.formats.sites.scan_site import faults_on_map
from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import ScanPlan
from app.geometry.survey_plan import Route, SurveyPlan
from app.planning.blind.outing import Outing
from app.planning.blind.rings import scan_outing
from app.planning.blind.survey import survey_outing
from app.planning.survey.timing import route_seconds


@dataclass(frozen=True)
class RouteFile:
    name: str
    media_type: str
    content: bytes
    notes: tuple[str, ...]


def planned_route_file(route: Route, plan: SurveyPlan, takeoff: Takeoff, route_format: RouteFormat) -> RouteFile:
    return _download(f"drone-{route.drone}", survey_route_files(route, plan, takeoff, route_format))


def scan_route_file(plan: ScanPlan, takeoff: Takeoff | None, route_format: RouteFormat) -> RouteFile:
    return _download("scan", scan_route_files(plan, takeoff, route_format))


def survey_route_files(route: Route, plan: SurveyPlan, takeoff: Takeoff, route_format: RouteFormat) -> list[RouteFile]:
    """One, unless the app takes too few waypoints: then each is a whole flight from home."""
    with faults_on_map(takeoff := _on_earth(takeoff)):
        return _files(f"drone-{route.drone}", survey_outing(route, plan), takeoff, route_format)


def scan_route_files(
    plan: ScanPlan,
    takeoff: Takeoff | None,
    route_format: RouteFormat,
    lowest_m: float | None = None,
    ceiling_m: float | None = None,
) -> list[RouteFile]:
    with faults_on_map(takeoff := _on_earth(takeoff)):
        return _files("scan", scan_outing(plan, lowest_m, ceiling_m), takeoff, route_format)


def _on_earth(takeoff: Takeoff | None) -> Takeoff:
    if takeoff is None or not takeoff.on_earth:
        raise BadInput("This plan is not placed on the Earth, and other apps fly by GPS. Draw it on a map.")
    return takeoff


def _files(stem: str, outing: Outing, takeoff: Takeoff, route_format: RouteFormat) -> list[RouteFile]:
    flights, files = outing.flights(route_format.most_waypoints), []
    for number, waypoints in enumerate(flights, 1):
        name = stem if len(flights) == 1 else f"{stem}-part-{number}"
        content = route_format.file(Itinerary(name, takeoff, waypoints, *outing.fences_m()))
        notes = (_summary(outing, waypoints, takeoff), *outing.notes)
        files.append(RouteFile(name + route_format.suffix, route_format.media_type, content, notes))
    return files


def _summary(outing: Outing, waypoints: tuple[Waypoint, ...], takeoff: Takeoff) -> str:
    points_m = np.array([waypoint.place_m for waypoint in waypoints])
    level_m = np.linalg.norm(np.diff(points_m[:, :2], axis=0), axis=1)
    slower_s = level_m @ [1 / waypoint.speed_mps - 1 / outing.plan.speed_mps for waypoint in waypoints[:-1]]
    ground_m = points_m[0] * (1, 1, 0)
    minutes = (route_seconds(outing.plan, np.vstack([ground_m, points_m, ground_m])) + slower_s) / 60
    longitude_deg, latitude_deg = takeoff.to_earth(points_m[:1, :2])[0]
    return (
        f"{len(waypoints)} waypoints, up to {points_m[:, 2].max():.0f} m, {minutes:.1f} minutes, "
        f"from longitude {longitude_deg:.6f}, latitude {latitude_deg:.6f}"
    )


def _download(stem: str, files: list[RouteFile]) -> RouteFile:
    """Several flights come as a ZIP."""
    if len(files) == 1:
        return files[0]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(file.name, file.content)
    note = f"The app takes too few waypoints for one flight, so there are {len(files)}, each from home and back."
    return RouteFile(f"{stem}.zip", "application/zip", packed.getvalue(), (note, *files[0].notes[1:]))
