"""Small made-up maps for the planner."""

import numpy as np
import shapely

from app.geometry.scan_plan import ScanPlan
from app.messages import Coverage, Grade, SpaceMap
from app.planning.scan.known import Known

CELL_M = 0.2
ORIGIN_M = np.array([-6.0, -12.0])
HUT_M = shapely.box(4.5, -1, 7.5, 1)
HUT_HEIGHT_M = 2.0
PLAN = ScanPlan(HUT_M.buffer(0.4))


def space_with(*solids_m, unknown_m=None):
    x_m, y_m = ORIGIN_M[:, None, None] + CELL_M * (np.indices((120, 120)) + 0.5)
    solid = shapely.contains_xy(shapely.union_all(solids_m), x_m, y_m)
    unknown = solid | shapely.contains_xy(unknown_m or shapely.Polygon(), x_m, y_m)
    free_to_m = np.where(unknown, -np.inf, np.inf)
    spans_m = np.where(solid, 0.4, np.inf), np.where(solid, HUT_HEIGHT_M, -np.inf)
    return SpaceMap(0.0, 0, ORIGIN_M, CELL_M, np.zeros(solid.shape), free_to_m, *spans_m)


def hut_coverage(missed=lambda points_m, normals: np.zeros(len(points_m), bool), views=()):
    rim_m = shapely.get_coordinates(HUT_M.exterior.segmentize(CELL_M))[:-1]
    outward = np.where(np.abs(rim_m[:, 1:]) > 0.99, [0, 1] * np.sign(rim_m[:, 1:]), [1, 0] * np.sign(rim_m[:, :1] - 6))
    heights_m = np.arange(0.2, HUT_HEIGHT_M, CELL_M)
    walls_m = np.array([(*place_m, z_m) for place_m in rim_m for z_m in heights_m])
    roof_m = np.array([(x, y, HUT_HEIGHT_M) for x in np.arange(4.6, 7.5, CELL_M) for y in np.arange(-0.9, 1, CELL_M)])
    points_m = np.vstack([walls_m, roof_m])
    wall_normals = np.pad(np.repeat(outward, len(heights_m), axis=0), ((0, 0), (0, 1)))
    normals = np.vstack([wall_normals, np.tile([0.0, 0, 1], (len(roof_m), 1))])
    grades = np.where(missed(points_m, normals), Grade.UNSEEN, Grade.GOOD)
    areas_m2 = np.full(len(points_m), CELL_M**2)
    return Coverage(
        0.0,
        0,
        points_m,
        normals,
        areas_m2,
        grades,
        float(np.mean(grades == Grade.GOOD)),
        True,
        np.pad(np.reshape(views, (-1, 4)), ((0, 0), (0, 1)), constant_values=0.21),
    )


def known_hut(*others_m, unknown_m=None, **coverage):
    return Known(PLAN, space_with(HUT_M, *others_m, unknown_m=unknown_m), None, hut_coverage(**coverage))
