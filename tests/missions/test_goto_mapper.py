import cv2
import numpy as np
import pytest

from app.geometry.goto_plan import GotoPlan
from app.mapping.space.room import Room
from app.messages import KeyPoints, NetworkView, SpaceMap
from app.missions.goto.mapper import GotoMapper
from tests.depth.scenes import Scene, climb
from tests.missions.test_mapper import fly, newest, shown_vertices, wall_from_m


def test_a_climb_gives_free_space_short_of_a_wall_a_mesh_and_the_networks_view(tmp_path):
    scene, plan = Scene(), GotoPlan((9.0, 0.0, 1.2), detour_m=4.0)
    sent = fly(GotoMapper(plan), scene.film(tmp_path, climb()))
    room, view = Room(newest(sent, SpaceMap), plan.fence_m), newest(sent, NetworkView)
    assert wall_from_m(room.space) == pytest.approx(4.9, abs=0.35)
    assert room.free_m(np.array([(x_m, 0, 0.8) for x_m in np.arange(0, 3.4, 0.2)])).min() > 0.5
    assert room.free_m(np.array([(x_m, 0, 0.8) for x_m in (5.1, 6, 8)])).max() == 0
    assert np.mean(scene.distance(shown_vertices(sent)) < 0.06) > 0.9
    assert view.name == "depth" and cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_COLOR).any()
    assert float(view.caption.split()[1]) == pytest.approx(5.0, abs=0.5)
    assert newest(sent, KeyPoints).points == ()
