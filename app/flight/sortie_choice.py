"""Which sortie flies a plan with a drone."""

from app.drones.interface import Drone
from app.flight.camera_sortie import CameraSortie
from app.flight.ferry.sortie import Ferry
from app.flight.fleet.gps_member import GpsMember
from app.flight.fleet.membership import Membership
from app.flight.fleet.survey_sortie import SurveySortie
from app.flight.rig.sortie import RigSortie
from app.flight.safety.vitals import Vitals
from app.flight.sortie import Sortie
from app.flight.steering.event_handler import StepMode
from app.geometry.flight_plan import FlightPlan
from app.geometry.goto_plan import GotoPlan
from app.geometry.scan_plan import ScanPlan
from app.messages import Telemetry


def begin_sortie(
    drone: Drone,
    plan: FlightPlan,
    steps: StepMode,
    vitals: Vitals,
    takeoff: Telemetry,
    now_s: float,
    *,
    member: Membership | None,
    resumed: bool,
    manual: bool,
) -> Sortie:
    if isinstance(member, GpsMember):
        return SurveySortie(drone, member, vitals, now_s)
    if isinstance(plan, GotoPlan) and drone.capabilities.is_rig:
        return RigSortie(drone, plan, vitals, now_s)
    if isinstance(plan, ScanPlan) and plan.is_ferried:
        return Ferry(drone, plan, steps, vitals, takeoff, now_s, resumed=resumed, manual=manual)
    return CameraSortie(drone, plan, steps, vitals, takeoff, now_s, resumed=resumed, manual=manual)
