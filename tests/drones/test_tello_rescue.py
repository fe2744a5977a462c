import numpy as np
import pytest

from app.drones.interface import LANDED_IN_PLACE, Move, Sticks
from app.drones.kinds import TELLO_KIND
from app.sim.options import Model
from tests.drones.flights import Flight


@pytest.mark.parametrize("on_sticks", [True, False])
def test_a_rescue_stops_a_tello_that_is_under_way_and_lands_it_there(on_sticks):
    flight = Flight(Model.EDU).aloft()
    if on_sticks:
        flight.steer(Sticks(0.6, 0.0, 0.0, 0.0), 2.0)
    else:
        flight.drone.begin(Move((5.0, 0.0, 0.0), 0.6), flight.now_s)
        flight.run(2.0)
    abandoned_at, rescue = flight.place, TELLO_KIND.rescue(flight.link, flight.now_s)
    while (outcome := rescue.poll(flight.now_s)) is None:
        flight.now_s += flight.tick_s
    assert outcome == LANDED_IN_PLACE and flight.place[0][2] < 0.2
    assert np.linalg.norm(flight.moved_from(abandoned_at)[:2]) < 0.7
