import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.geometry.geodesy import Takeoff

metres = st.floats(-500, 500)


def test_x_is_the_heading_and_y_is_to_its_left():
    east, north = np.array([[1e-4, 0.0]]), np.array([[0.0, 1e-4]])
    facing_east = Takeoff(0.0, 0.0, 90.0)
    assert facing_east.to_mission(east)[0] == pytest.approx([11.132, 0], abs=1e-3)
    assert facing_east.to_mission(north)[0] == pytest.approx([0, 11.057], abs=1e-3)


@given(st.floats(-180, 180), st.floats(-89, 89), st.floats(0, 360), metres, metres)
def test_a_point_comes_back_within_a_millimetre_anywhere(longitude_deg, latitude_deg, heading_deg, x_m, y_m):
    takeoff = Takeoff(longitude_deg, latitude_deg, heading_deg)
    assert takeoff.to_mission(takeoff.to_earth(np.array([[x_m, y_m]])))[0] == pytest.approx([x_m, y_m], abs=1e-3)
