"""Where a survey's drones are presumed to stand, until their GPS says where they do."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from app.errors import BadInput
from app.flight.fleet.berths import PADS_APART_M, Pad
from app.formats.sites.survey_site import FURTHEST_PAD_M, SurveySite
from app.formats.survey.folder import all_moved
from app.geometry.arrays import Floats
from app.geometry.buildings import Building
from app.geometry.flight_plan import polygons_of
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import MAX_DRONES, SurveyPlan
from app.missions.survey.job import SurveyJob

_PLACES_TRIED = 64
_ROW_TURNS_DEG = (0, 180, 45, -45, 90, -90, 135, -135)
_ENOUGH_ROOM_M, _LINE_M, _INSIDE_BONUS_M = 10.0, 3.0, 2.0
_NO_TAKEOFFS = (
    "A Tello has no GPS, so the region must hold a take-off point with a `heading` for each, in the order of --drone."
)


def chosen_frame(job: SurveyJob, buildings_deg: Sequence[Building] = ()) -> Takeoff:
    """At the first take-off point, or with none at the clearest place on the area's edge. It faces the area."""
    site = job.site
    plan = job.plan(site, shapely.get_coordinates(site.area_m.centroid).tolist())
    if not site.takeoffs:
        places_m = _edge_places_m(plan)
    elif site.takeoffs[0].heading_deg is None:
        places_m = site.frame.to_mission(site.takeoffs[0].lon_lat_deg[None])
    else:
        longitude_deg, latitude_deg = site.takeoffs[0].lon_lat_deg.tolist()
        return Takeoff((longitude_deg + 180) % 360 - 180, latitude_deg, site.takeoffs[0].heading_deg)
    places = np.repeat(places_m @ [1, 1j], len(_ROW_TURNS_DEG))
    turns_rad = np.radians(np.tile(_ROW_TURNS_DEG, len(places_m)))
    yaws_rad = np.angle(complex(*plan.aim_m.coords[0]) - places) + turns_rad
    rows = places[:, None] + 1j * np.exp(1j * yaws_rad)[:, None] * PADS_APART_M * np.arange(len(job.kinds))
    roofs_m = [building.outline for building in all_moved(buildings_deg, site.frame.to_mission)]
    pads = shapely.points(rows.real, rows.imag)
    rooms_m = _room_m(site, pads, roofs_m) + _INSIDE_BONUS_M * shapely.contains(site.area_m, pads)
    scores = rooms_m.min(axis=1) - 0.1 * np.abs(turns_rad)
    best = int(np.argmax(scores.round(1)))
    longitude_deg, latitude_deg = site.frame.to_earth(np.array([[places[best].real, places[best].imag]]))[0].tolist()
    heading_deg = (site.frame.heading_deg - math.degrees(yaws_rad[best])) % 360
    return Takeoff(round(longitude_deg, 9), round(latitude_deg, 9), round(heading_deg, 1))


def drawn_takeoffs(job: SurveyJob) -> list[Takeoff]:
    """One for each drone that has no GPS."""
    markers, tellos = job.site.takeoffs, sum(not kind.capabilities.gps for kind in job.kinds)
    found = [
        Takeoff(float(each.lon_lat_deg[0]), float(each.lon_lat_deg[1]), each.heading_deg)
        for each in markers
        if each.heading_deg is not None
    ]
    if len(found) < tellos:
        raise BadInput(f"{_NO_TAKEOFFS} It has {len(found)} for {tellos}.")
    return found[:tellos]


def presumed_pads(job: SurveyJob, frame: Takeoff) -> list[Pad]:
    """Those with GPS stand on the drawn points if there is one for each, or else in a row to the first one's left."""
    drones, markers = list(enumerate(job.kinds, start=1)), job.site.takeoffs
    with_gps = [drone for drone, kind in drones if kind.capabilities.gps]
    pads = [
        Pad(
            drone,
            _place_m(frame, np.array([each.longitude_deg, each.latitude_deg])),
            math.radians(frame.heading_deg - each.heading_deg),
        )
        for drone, each in zip(
            (drone for drone, _ in drones if drone not in with_gps), drawn_takeoffs(job), strict=True
        )
    ]
    if len(markers) == len(with_gps) == len(drones):
        return [Pad(drone, _place_m(frame, each.lon_lat_deg)) for drone, each in zip(with_gps, markers, strict=True)]
    site = job.site.seen_from(frame)
    for drone in with_gps:
        pads.append(Pad(drone, _next_place_m(site, [pad.place_m for pad in pads])))
    return sorted(pads, key=lambda pad: pad.drone)


def _next_place_m(site: SurveySite, taken_m: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Where the fence or a zone ends the row, it goes on in another direction."""
    if not taken_m:
        return 0.0, 0.0
    steps_m = PADS_APART_M * np.arange(1, MAX_DRONES + 1)
    places = (1j * np.exp(1j * np.radians(_ROW_TURNS_DEG))[:, None] * steps_m).ravel().round(6)
    places = places[np.abs(places[:, None] - np.array(taken_m) @ [1, 1j]).min(axis=1) > PADS_APART_M - 0.01]
    place = places[np.argmax(_room_m(site, shapely.points(places.real, places.imag), []) > 0)]
    return float(place.real), float(place.imag)


def check_near(site: SurveySite, pads: Sequence[Pad]) -> None:
    for pad in pads:
        if (away_m := site.area_m.distance(shapely.Point(pad.place_m))) > FURTHEST_PAD_M:
            raise BadInput(
                f"Drone {pad.drone} would take off {away_m / 1000:,.1f} km from the area, and the limit is "
                f"{FURTHEST_PAD_M / 1000:g} km. Take off nearer, and check that longitude comes before latitude."
            )


def _place_m(frame: Takeoff, lon_lat_deg: Floats) -> tuple[float, float]:
    x_m, y_m = frame.to_mission(lon_lat_deg[None])[0].tolist()
    return x_m, y_m


def _edge_places_m(plan: SurveyPlan) -> Floats:
    """Just inside the area, or beside it where there is no room inside."""
    inner_m = plan.area_m.buffer(-plan.margin_m).intersection(plan.flyable_m)
    parts_m = polygons_of(inner_m) or polygons_of(plan.flyable_m) or [plan.area_m]
    edge_m = max(parts_m, key=lambda part_m: part_m.area).exterior
    shares = np.arange(_PLACES_TRIED) / _PLACES_TRIED
    return shapely.get_coordinates(shapely.line_interpolate_point(edge_m, shares, normalized=True))


def _room_m(site: SurveySite, pads: np.ndarray, roofs_m: Sequence[shapely.Polygon]) -> Floats:
    """From each pad to the nearest roof, zone or fence, as far as that matters. A line counts as a little nearer."""
    outside_m = [] if site.fence_m is None else [site.fence_m.buffer(4 * FURTHEST_PAD_M).difference(site.fence_m)]
    room_m = np.full(pads.size, _ENOUGH_ROOM_M)
    for shapes_m, nearer_m in (([*site.no_fly_m, *outside_m], _LINE_M), (roofs_m, 0.0)):
        tree = shapely.STRtree(shapes_m)
        (near, _), gaps_m = tree.query_nearest(pads.ravel(), _ENOUGH_ROOM_M, return_distance=True, all_matches=False)
        room_m[near] = np.minimum(room_m[near], gaps_m - nearer_m)
    return room_m.reshape(pads.shape)
