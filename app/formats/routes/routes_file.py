"""routes.geojson: a line for each drone, in WGS 84, with the plan in a member that other programs pass over."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic import TypeAdapter

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import Agility, Gain, Route, SurveyPlan

ROUTES_FILE = "routes.geojson"

_VERSION = 1
_DEGREE_DIGITS = 9
_NUMBERS = ("budget_s", "height_m", "speed_mps", "swath_m", "ceiling_m", "reserve_pct", "margin_m")


@dataclass(frozen=True)
class StoredRoutes:
    routes: list[Route]  # Without their cells.
    plan: SurveyPlan
    takeoff: Takeoff


def write_routes(path: Path, routes: Sequence[Route], plan: SurveyPlan, takeoff: Takeoff) -> None:
    survey = {
        "version": _VERSION,
        "takeoff": {field.name: getattr(takeoff, field.name) for field in fields(Takeoff)},
        **{name: getattr(plan, name) for name in (*_NUMBERS, "gain", "pads_m")},
        "agility": vars(plan.agility),
        "area_m": _text(plan.area_m),
        "fence_m": plan.drawn_fence_m and _text(plan.drawn_fence_m),
        "no_fly_m": list(map(_text, plan.no_fly_m)),
    }
    features = [_feature(route, takeoff) for route in routes]
    content = {"type": "FeatureCollection", "features": features, "survey": survey}
    write_atomically(path, json.dumps(content, allow_nan=False).encode())


def read_routes(path: Path) -> StoredRoutes:
    try:
        stored = json.loads(path.read_bytes())
        survey = stored["survey"]
        if survey["version"] > _VERSION:
            raise BadInput(f"{path} was written by a newer meshpilot. Upgrade to open it.")
        json.dumps(stored, allow_nan=False)  # Refuses NaN and infinity, which Python's reader lets through.
        takeoff = TypeAdapter(Takeoff).validate_python(survey["takeoff"])
        return StoredRoutes([_route(feature, takeoff) for feature in stored["features"]], _plan(survey), takeoff)
    except FileNotFoundError:
        raise BadInput(f"There is no {path}. Plan or fly the survey first.") from None
    except (ValueError, LookupError, TypeError, RecursionError, shapely.errors.ShapelyError) as error:
        raise BadInput(f"{path} is damaged, or another program has saved it. Run the survey again.") from error


def _text(shape_m: shapely.Geometry) -> str:
    return shapely.to_wkt(shape_m, rounding_precision=-1)


def _feature(route: Route, takeoff: Takeoff) -> dict[str, Any]:
    """The heights are a property, because GeoJSON's own are above the ellipsoid."""
    points_m = route.points_m if len(route.points_m) > 1 else route.points_m[[0, 0]]
    return {
        "type": "Feature",
        "properties": {
            "drone": route.drone,
            "seconds": int(route.seconds * 10) / 10,
            "heights_m": points_m[:, 2].round(2).tolist(),
        },
        "geometry": {
            "type": "LineString",
            "coordinates": takeoff.to_earth(points_m[:, :2]).round(_DEGREE_DIGITS).tolist(),
        },
    }


def _route(feature: Any, takeoff: Takeoff) -> Route:
    properties = feature["properties"]
    places_m = takeoff.to_mission(np.array(feature["geometry"]["coordinates"], float)[:, :2])
    points_m = np.asarray_chkfinite(np.column_stack([places_m, np.array(properties["heights_m"], float)]))
    return Route(int(properties["drone"]), points_m, float(properties["seconds"]))


def _plan(survey: Any) -> SurveyPlan:
    numbers: dict[str, Any] = {name: float(survey[name]) for name in _NUMBERS}
    if min(numbers["speed_mps"], numbers["swath_m"]) <= 0:
        raise ValueError(numbers)
    return SurveyPlan(
        area_m=_shape(survey["area_m"]),
        gain=Gain(survey["gain"]),
        drawn_fence_m=survey["fence_m"] and _shape(survey["fence_m"]),
        no_fly_m=tuple(map(_shape, survey["no_fly_m"])),
        pads_m=tuple((float(x_m), float(y_m)) for x_m, y_m in survey["pads_m"]),
        agility=TypeAdapter(Agility).validate_python(survey["agility"]),
        **numbers,
    )


def _shape(text: str) -> Any:
    shape_m = shapely.from_wkt(text)
    if not (shapely.is_valid(shape_m) and shapely.get_dimensions(shape_m) == 2):
        raise ValueError(text)
    return shape_m
