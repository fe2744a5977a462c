import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.survey.corrections import Corrections, outline_of
from app.geometry.buildings import Building
from app.messages import FlightStatus, Phase
from app.station.flights.fleet_status import fleet_status


def roof(x, y=0, side=10):
    return shapely.box(x, y, x + side, y + side)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(-1.5, 1.5), st.floats(-1.5, 1.5), st.floats(9, 11))
def test_corrections_hold_when_a_new_detection_draws_the_roofs_a_little_differently(across, along, side):
    deleted, reshaped, missed, untouched = (roof(x + across, along, side) for x in (0, 20, 40, 60))
    drawn = outline_of(roof(22)), outline_of(roof(40))
    corrections = Corrections(drawn, removed=(outline_of(roof(0)), outline_of(roof(20))))
    corrected = corrections.applied_to([Building(each, 0.7) for each in (deleted, reshaped, missed, untouched)])
    assert [each.confidence for each in corrected] == [0.7, 1, 1]
    assert all(map(shapely.equals, [each.outline for each in corrected], [untouched, roof(22), roof(40)]))


def test_deleting_a_large_false_outline_spares_the_small_roof_inside_it():
    shed = Building(roof(5, 5, side=6), 0.8)
    assert Corrections(removed=(outline_of(roof(0, side=30)),)).applied_to([shed]) == [shed]


def status(phase, battery_pct, height_m, detail=""):
    return FlightStatus(1.0, phase, detail, 1.0, 0.0, battery_pct, 0.1, 0.1, 0.1, (0.0, 0.0, height_m), 0.0)


def test_a_fleets_status_is_the_gravest_of_those_still_in_the_air():
    fleet = {
        1: status(Phase.LANDED, 12.0, 0.0),
        2: status(Phase.SURVEYING, 60.0, 46.0),
        3: status(Phase.HOLDING, 80.0, 38.0, "no GPS"),
    }
    whole = fleet_status(fleet)
    assert (whole.phase, whole.detail, whole.battery_pct) == (Phase.HOLDING, "Drone 3: no GPS", 60.0)
    assert whole.position_m[2] == 46.0
    assert fleet_status({1: fleet[1]}).phase is Phase.LANDED
