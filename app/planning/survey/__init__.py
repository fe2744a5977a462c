"""Routes that take a few drones where the buildings are, within their time, the fence and the no-fly zones."""

from app.planning.survey.airspace import unreachable_cells, way_between
from app.planning.survey.checks import check_survey
from app.planning.survey.density import cell_gains
from app.planning.survey.member import Member
from app.planning.survey.overview import overview_height_m, overview_routes
from app.planning.survey.planner import plan_routes
from app.planning.survey.timing import route_seconds

__all__ = [
    "Member",
    "cell_gains",
    "check_survey",
    "overview_height_m",
    "overview_routes",
    "plan_routes",
    "route_seconds",
    "unreachable_cells",
    "way_between",
]
