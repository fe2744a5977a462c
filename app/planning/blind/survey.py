"""A survey's route, as planned or as it was flown, made fit to be flown blind."""

from dataclasses import replace

import numpy as np
import shapely

from app.errors import BadInput
from app.formats.routes import Waypoint
from app.geometry.survey_plan import GPS_MARGIN_M, HIGHEST_SURVEY_M, Route, SurveyPlan
from app.planning.blind.outing import LOWEST_M, PHOTO_GAP_S, Outing
from app.planning.survey.airspace import Airspace, way_between
from app.planning.survey.checks import check_home

_PHOTO_SPACING = 0.2  # Of the swath, which is about a picture's length: four fifths of each photo are in the next.
_FASTEST_MPS = 15.0
_AT_HOME_M = 3.0
_STRAYED_M = 1.0  # Into the margin, as a flown track does.


def has_work(route: Route) -> bool:
    return bool((np.linalg.norm(route.points_m[:, :2] - route.points_m[0, :2], axis=1) > _AT_HOME_M).any())


def survey_outing(route: Route, plan: SurveyPlan) -> Outing:
    """A flown track may have strayed, or have come down somewhere else. This one does neither."""
    if plan.height_m < LOWEST_M or (has_work(route) and route.points_m[:, 2].max() < LOWEST_M):
        raise BadInput(
            f"This route is too low for an app that flies blind. Plan the survey {LOWEST_M:g} m up or more, "
            "and above all that stands in the area."
        )
    plan = replace(plan, margin_m=max(plan.margin_m, GPS_MARGIN_M))
    home_x_m, home_y_m, _ = route.points_m[0].tolist()
    home_m = home_x_m, home_y_m
    check_home(plan, home_m)
    open_m = Airspace(plan, home_m).area_m.buffer(_STRAYED_M)
    shapely.prepare(open_m)
    points_m = route.points_m[shapely.contains_xy(open_m, *route.points_m[:, :2].T)]
    away = np.flatnonzero(np.linalg.norm(points_m[:, :2] - home_m, axis=1) > _AT_HOME_M)
    if not len(away):
        raise BadInput(f"Drone {route.drone} stays at home in this survey. Choose another, or give it more minutes.")

    points_m = points_m[away[0] : away[-1] + 1]
    # Its own layer is the lowest height at which it flew for long, so that the drones stay apart.
    level = np.abs(np.diff(points_m[:, 2])) < 0.1 * np.linalg.norm(np.diff(points_m[:, :2], axis=0), axis=1)
    layer_m = max(points_m[1:, 2][level].min(initial=points_m[:, 2].max()), plan.height_m)
    points_m[:, 2] = points_m[:, 2].clip(layer_m, min(plan.ceiling_m, HIGHEST_SURVEY_M))
    places_m = [(*home_m, float(points_m[0, 2]))]
    for x_m, y_m, z_m in [*points_m.tolist(), (*home_m, float(points_m[-1, 2]))]:
        if not open_m.covers(shapely.LineString([places_m[-1][:2], (x_m, y_m)])):
            places_m += [(x, y, z_m) for x, y in way_between(plan, places_m[-1], (x_m, y_m))[1:-1].tolist()]
        places_m.append((x_m, y_m, z_m))
    speed_mps = min(plan.speed_mps, _FASTEST_MPS)
    spacing_m = max(_PHOTO_SPACING * plan.swath_m * layer_m / plan.height_m, PHOTO_GAP_S * speed_mps)
    return Outing(plan, home_m, tuple(Waypoint(place_m, speed_mps, spacing_m) for place_m in places_m))
