"""The region that scans one building of a survey."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely import Polygon

from app.errors import BadInput
from app.formats.sites.plan_file import PlanSettings, plan_file
from app.formats.sites.role_names import Role
from app.formats.sites.roles import Area, Marker, Region
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings
from app.formats.survey.corrections import Corrections
from app.formats.survey.folder import SurveyFolder
from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.missions.survey.job import DEFAULT_HEIGHT_M

_ROUND_M = 0.5
_SIMPLER_M = 0.2
_ROUNDING_DEG = 1e-6


def scan_region(
    building_deg: Building, takeoff: Takeoff, fence_m: Polygon | None = None, no_fly_m: Sequence[Polygon] = ()
) -> dict[str, Any]:
    """GeoJSON. The fence and the zones are in the frame of this take-off, as a survey's plan has them."""
    roof_m = building_deg.moved(takeoff.to_mission).outline
    target_m = Polygon(roof_m.buffer(_ROUND_M, join_style="bevel").exterior).simplify(_SIMPLER_M)
    shapes_m = [(target_m, Role.TARGET), (fence_m, Role.FENCE), *((zone_m, Role.NO_FLY) for zone_m in no_fly_m)]
    areas = [
        Area([takeoff.to_earth(shapely.get_coordinates(ring)) for ring in shapely.get_rings(shape_m)], role, None)
        for shape_m, role in shapes_m
        if shape_m is not None
    ]
    pad = Marker(np.array([takeoff.longitude_deg, takeoff.latitude_deg]), takeoff.heading_deg)
    return Region(areas, pad).to_geojson()


def scan_region_in(root: Path, number: int) -> dict[str, Any]:
    """Of the survey in this folder, from its own take-off point. Buildings count from 1, as in buildings.geojson."""
    setup, buildings_deg = SurveyFolder(root).setup(), read_buildings(root / BUILDINGS_FILE)
    if not 1 <= number <= len(buildings_deg):
        mend = f"Give a number from 1 to {len(buildings_deg)}." if buildings_deg else "It found none to scan."
        raise BadInput(f"The survey in {root} has no building {number}. {mend}")
    plan, building_deg = setup.plan, buildings_deg[number - 1]
    if _was_corrected(building_deg, root):
        raise BadInput(
            f"Building {number} has been changed or deleted in the dashboard. "
            f"Scan it from there, or number the buildings again: by `meshpilot finish --out {root}`, "
            "or by the survey's own command if it was only planned."
        )
    region = scan_region(building_deg, setup.frame, plan.drawn_fence_m, plan.no_fly_m)
    # Only the survey's own height is known to be clear of the trees and masts on the way.
    ceiling_m = plan.height_m if plan.height_m > DEFAULT_HEIGHT_M or plan.ceiling_m < DEFAULT_HEIGHT_M else None
    return dict(json.loads(plan_file(region, PlanSettings(ceiling_m=ceiling_m))))


def _was_corrected(building_deg: Building, root: Path) -> bool:
    """Since buildings.geojson was written. One that was drawn before that is in the corrections as it is."""
    now_deg = Corrections.load(root).applied_to([building_deg])
    return all(each.outline.hausdorff_distance(building_deg.outline) > _ROUNDING_DEG for each in now_deg)
