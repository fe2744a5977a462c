"""Every kind of mission that flies."""

from app.station.flight_request import FlightRequest
from app.station.goto_request import GotoRequest
from app.station.scan_request import ScanRequest
from app.station.survey_request import SurveyRequest
from app.store.models import Mission

FLIGHT_KINDS: dict[str, type[FlightRequest]] = {each.kind: each for each in (ScanRequest, GotoRequest, SurveyRequest)}


def request_of(mission: Mission) -> FlightRequest:
    return FLIGHT_KINDS[mission.kind](**mission.request)
