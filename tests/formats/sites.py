"""Regions drawn in metres round a take-off point."""

import numpy as np
import shapely

from tests.station.helpers import RECTANGLE_M, TAKEOFF, feature

POINT = feature("Point", [TAKEOFF.longitude_deg, TAKEOFF.latitude_deg], heading=TAKEOFF.heading_deg)


def on_earth(points_m):
    return TAKEOFF.to_earth(np.array(points_m, float)).tolist()


def box(*bounds_m):
    return list(shapely.box(*bounds_m).exterior.coords)


def area(*rings_m, **properties):
    return feature("Polygon", [on_earth(ring_m) for ring_m in rings_m], **properties)


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": list(features), **members}


TARGET = area(RECTANGLE_M, role="target")


def plan_with(*features):
    return collection(TARGET, POINT, *features)
