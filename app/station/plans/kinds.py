"""Every kind of mission that flies."""

from app.station.plans.goto_request import GotoRequest
from app.station.plans.request import FlightRequest
from app.station.plans.scan_request import ScanRequest
from app.station.plans.survey_request import SurveyRequest
from app.store.models import Mission

FLIGHT_KINDS: dict[str, type[FlightRequest]] = {each.kind: each for each in (ScanRequest, GotoRequest, SurveyRequest)}


def request_of(mission: Mission) -> FlightRequest:
    return FLIGHT_KINDS[mission.kind](**mission.request)
