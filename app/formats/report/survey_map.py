"""A survey from above, for its report."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import shapely

from app.formats.report.plan import SurveyMap, svg_path
from app.formats.report.survey_backdrop import Backdrop
from app.geometry.arrays import Floats
from app.geometry.buildings import Building
from app.geometry.survey_plan import Route, SurveyPlan


def draw_survey(
    backdrop: Backdrop,
    survey: SurveyPlan,
    buildings_m: Sequence[Building],
    routes: Sequence[Route],
    glanced: Collection[int],
    left: Collection[int],
) -> SurveyMap:
    plan, grid = backdrop.plan, survey.grid

    def path(shapes_m: Iterable[shapely.Polygon]) -> str:
        return svg_path(
            plan.pixels(shapely.get_coordinates(ring)) for each in shapes_m for ring in shapely.get_rings(each)
        )

    def place(point_m: Floats | tuple[float, ...]) -> str:
        return "{:.1f} {:.1f}".format(*plan.pixels(np.array(point_m)))

    middles = shapely.point_on_surface(np.array([building.outline for building in buildings_m], object))
    owners, cells = shapely.STRtree(grid.outlines_m).query(middles, "intersects")
    highest = np.zeros(len(grid))
    np.maximum.at(highest, cells, [buildings_m[owner].confidence for owner in owners])
    states = ["unseen" if cell not in glanced else "left" if cell in left else "done" for cell in range(len(grid))]
    return SurveyMap(
        plan,
        backdrop.jpeg,
        path([survey.area_m]),
        path([survey.fence_m]),
        path(survey.no_fly_m),
        buildings=tuple(
            (path([each.outline]), place(middle.coords[0]), each.confidence)
            for each, middle in zip(buildings_m, middles, strict=True)
        ),
        routes=tuple((each.drone, svg_path([plan.pixels(each.points_m)]), place(each.points_m[0])) for each in routes),
        cells=tuple(
            (path([cell_m]), place(cell_m.centroid.coords[0]), confidence, state)
            for cell_m, confidence, state in zip(grid.outlines_m, highest.tolist(), states, strict=True)
        ),
        cell_px=grid.side_m * plan.pixels_per_unit,
    )
