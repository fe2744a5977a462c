"""A Go to whose station or whose own process dies, with the scripted flight and the real `meshpilot finish`."""

from dataclasses import asdict

from app.formats.mission.journey import Journey, JourneyRecorder
from app.formats.report.report_file import Report
from app.messages import FloorPlan, Order
from app.station.flights.scene import Lane
from app.station.plans.goto_request import GotoRequest
from app.store.models import MissionStatus
from tests.missions.test_goto import RIG_JOB
from tests.station.helpers import eventually, shown

REQUEST = GotoRequest("sim:shelter", [4.0, 3.0, 1.2], "rig", None, 8.0, 6.0)


def ended(station, mission):
    eventually(station.flights.latest.over.is_set)
    return station.missions.get(mission.id)


def test_it_is_taken_over_and_finished_from_its_record(open_station):
    first = open_station()
    mission = first.flights.start("Hall", REQUEST)
    eventually(lambda: shown(first, FloorPlan, Lane.MAP))
    first.close()

    station = open_station()
    flights, folder = station.flights, station.missions.folder(mission)
    assert eventually(lambda: shown(station, FloorPlan, Lane.MAP)) and flights.latest.scene.kind == "goto"
    flights.order(mission.id, Order.LAND)
    mission = ended(station, mission)
    for name in ("report.json", "journey.json"):
        (folder / name).unlink()
    assert flights.can_finish(mission) and not flights.can_resume(mission)

    flights.finish(mission.id)
    mission = ended(station, mission)
    assert (mission.status, mission.reason) == ("partial", "The operator asked")
    assert Report.load(folder).goto.flight == 1 and Journey.load(folder).floor_plan
    assert flights.can_resume(mission) and not flights.can_finish(mission)


def test_one_that_was_killed_on_the_ground_has_nothing_to_finish(open_station):
    station = open_station()
    mission = station.missions.add("goto", "Hall", asdict(REQUEST))
    JourneyRecorder(station.missions.folder(mission) / "record", 0, RIG_JOB.journey)
    station.missions.end(mission.id, MissionStatus.FAILED, None)
    assert not station.flights.can_finish(station.missions.get(mission.id))
