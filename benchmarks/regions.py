"""The region that a user would draw round a scene's target."""

import math
from typing import Any

import numpy as np
import shapely
from shapely.affinity import rotate, translate

from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import ScanPlan
from app.sim.scenes.scene import Scene
from app.sim.unit import random_stream

MOST_SHIFT_M = 1.5
MOST_TURN_DEG = 15.0
_MARGIN_M = 0.3
_NEAR_M = 6.0  # The turn moves a far region as much as one that is so far away.
_TAKEOFF = Takeoff(longitude_deg=8.0, latitude_deg=47.0, heading_deg=30.0)


def drawn_region_m(scene: Scene, error: float = 1.0) -> shapely.Polygon:
    """A rectangle, as misplaced as the take-off point and its heading were on the map. `error` scales that.

    For a far target the user is told to take more care over the heading, and does.
    """
    rng = random_stream(scene.seed, "region")
    shift_m, bearing_rad = error * MOST_SHIFT_M * math.sqrt(rng.uniform()), rng.uniform(0, math.tau)
    true_m = shapely.oriented_envelope(scene.outline_m).buffer(_MARGIN_M, join_style="mitre")
    care = _NEAR_M / math.hypot(*scene.centre_m) if ScanPlan(true_m).is_far else 1.0
    turned_m = rotate(true_m, care * error * rng.uniform(-MOST_TURN_DEG, MOST_TURN_DEG), origin=(0, 0))
    return translate(turned_m, shift_m * math.cos(bearing_rad), shift_m * math.sin(bearing_rad))


def region_geojson(region_m: shapely.Polygon) -> dict[str, Any]:
    outline = _TAKEOFF.to_earth(np.array(region_m.exterior.coords)).tolist()
    takeoff = {"type": "Point", "coordinates": [_TAKEOFF.longitude_deg, _TAKEOFF.latitude_deg]}
    features = [
        {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [outline]}, "properties": {}},
        {"type": "Feature", "geometry": takeoff, "properties": {"heading": _TAKEOFF.heading_deg}},
    ]
    return {"type": "FeatureCollection", "features": features}
