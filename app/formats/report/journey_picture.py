"""A Go to's journey from above, for its report."""

import numpy as np
import shapely

from app.formats.mission.journey import Journey
from app.formats.report.plan import JourneyPicture, Plan, jpeg_of, pixel_grid, svg_path
from app.geometry.arrays import Image
from app.messages import Cell, FloorPlan

_RGB = {Cell.UNKNOWN: (29, 35, 43), Cell.FREE: (74, 88, 104), Cell.OCCUPIED: (235, 232, 222)}
_AROUND_M = 3.0


def draw_journey(journey: Journey) -> JourneyPicture:
    path_m = np.array([(0.0, 0.0), *(point_m[:2] for point_m in journey.path_m)])
    shown_m = shapely.multipoints(np.vstack([path_m, journey.goal_m[:2]])).convex_hull.buffer(_AROUND_M)
    plan = Plan.around(shapely.get_coordinates(shown_m), journey.takeoff.heading_deg if journey.takeoff else None)
    places_m = [
        *((point.kind.value, point.place_m) for point in journey.key_points),
        ("start", (0.0, 0.0)),
        ("goal", journey.goal_m[:2]),
        *([("landed", journey.landed_m[:2])] if journey.landed_m else []),
    ]
    return JourneyPicture(
        plan,
        jpeg_of(_floor(journey.floor_plan.message() if journey.floor_plan else None, plan)),
        track=svg_path([plan.pixels(path_m)]),
        fence=svg_path([plan.pixels(np.array(journey.fence_m))]),
        zones=svg_path(plan.pixels(np.array(ring_m)) for zone_m in journey.no_fly_m for ring_m in zone_m),
        marks=tuple((kind, "{:.1f} {:.1f}".format(*plan.pixels(np.array(at_m)))) for kind, at_m in places_m),
    )


def _floor(floor: FloorPlan | None, plan: Plan) -> Image:
    cells = np.full((plan.height, plan.width), Cell.UNKNOWN, np.uint8)
    if floor is not None:
        places_m = plan.places(pixel_grid(plan.width, plan.height) + 0.5)
        indices = np.floor((places_m - floor.origin_m) / floor.cell_m).astype(int)
        inside = ((indices >= 0) & (indices < floor.cells.shape)).all(axis=-1)
        cells[inside] = floor.cells[tuple(indices[inside].T)]
    return np.array([_RGB[cell] for cell in Cell], np.uint8)[cells]
