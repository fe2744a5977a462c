import json

import numpy as np
import pytest
import shapely
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings
from app.geometry.buildings import SURE, Building
from app.messages import Caution, FromDrone
from app.messages.survey import Spotted
from app.missions.survey.findings import Findings
from tests.missions.survey.hamlet import FRAME, HOUSES, PLAN, Eye, open_folder

ERRORS_M = st.tuples(st.floats(-2, 2), st.floats(-2, 2))


def overlap(one, other):
    return one.intersection(other).area / one.union(other).area


def published(root):
    return [building.moved(FRAME.to_mission) for building in read_buildings(root / BUILDINGS_FILE)]


@settings(max_examples=3, phases=[Phase.generate])
@given(ERRORS_M, ERRORS_M, ERRORS_M)
def test_each_house_is_one_building_whatever_each_drones_gps_error(tmp_path_factory, first_m, second_m, third_m):
    eye = Eye(open_folder(tmp_path_factory.mktemp("survey")))
    eye.fly(3, -20, 70, third_m)
    eye.fly(2, 15, 38, second_m)
    eye.fly(1, -14, 30, first_m)
    buildings = eye.spotter.publish().buildings
    assert len(buildings) == len(HOUSES)
    for roof_m, _ in HOUSES:
        found = min(buildings, key=lambda building: building.outline.centroid.distance(roof_m.centroid))
        assert found.confidence > SURE
        assert found.outline.centroid.distance(roof_m.centroid) < 1 + max(
            np.hypot(*np.transpose([first_m, second_m, third_m]))
        )


def test_a_high_roof_seen_from_the_side_is_put_over_its_walls(tmp_path):
    roof_m = shapely.box(60, 6, 68, 12)
    eye = Eye(open_folder(tmp_path), [(roof_m, 10.0)])
    eye.fly(2, 0, 38)
    eye.fly(3, 25, 46)
    [found] = eye.spotter.publish().buildings
    assert overlap(found.outline, roof_m) > 0.8


def test_a_hall_that_no_picture_holds_is_joined_from_its_pieces(tmp_path):
    hall_m = shapely.box(35, -8, 105, 8)
    eye = Eye(open_folder(tmp_path), [(hall_m, 4.0)])
    eye.fly(1, 0, 30, xs_m=[40, 100, 55, 85, 70])
    [found] = eye.spotter.publish().buildings
    assert overlap(found.outline, hall_m) > 0.9


def test_what_only_the_high_pass_saw_is_dropped_by_a_close_look(tmp_path):
    eye = Eye(open_folder(tmp_path))
    eye.fly(1, 0, 60)
    assert len(eye.spotter.publish().buildings) == 5
    eye.houses = HOUSES[:3]
    eye.fly(1, 0, 30)
    assert [building.confidence >= SURE for building in eye.spotter.publish().buildings].count(True) == 4


def test_pictures_that_add_nothing_are_skipped_and_only_close_ones_complete_a_cell(tmp_path):
    eye = Eye(open_folder(tmp_path))
    eye.fly(1, 0, 60, xs_m=[70] * 10)
    eye.fly(1, 200, 30)
    spotted = eye.spotter.publish()
    assert (eye.searches, spotted.seen) == (1, frozenset())
    assert len(spotted.glanced) >= 2
    eye.fly(1, 0, 30)
    assert eye.searches < 17
    assert {round(PLAN.grid.centres_m[cell, 1]) for cell in eye.spotter.publish().seen} == {0}


def test_a_spotter_that_is_behind_takes_only_a_drones_newest_picture(tmp_path):
    eye = Eye(open_folder(tmp_path))
    said = eye.spotter.step([FromDrone(1, eye.snapshot((x_m, 0, 30))) for x_m in (35, 60, 85)], 0.0)
    eye.spotter.step([], 0.1)
    assert eye.searches == 1
    assert [len(each.buildings) for each in said if isinstance(each, Spotted)] == [1]


def test_a_kill_loses_at_most_the_look_being_written(tmp_path):
    eye = Eye(folder := open_folder(tmp_path))
    eye.fly(1, 0, 30)
    before = eye.spotter.publish()
    with folder.looks_path(1).open("a") as file:
        file.write('{"version":1,"drone":1,"camera_m":[1')
    after = Findings(folder).publish()
    assert (after.buildings, after.seen) == (before.buildings, before.seen)


def test_the_users_outlines_stay_and_only_doubt_is_settled(tmp_path):
    drawn, doubtful = Building(shapely.box(60, -3, 66, 3), 1.0), Building(shapely.box(80, 0, 91, 7), 0.4)
    eye = Eye(open_folder(tmp_path, [drawn, doubtful]))
    eye.fly(1, 0, 30, error_m=(1.5, -1.0))
    eye.spotter.publish()
    first, second, *new = published(tmp_path)
    assert (overlap(first.outline, drawn.outline), first.confidence) == (pytest.approx(1, abs=1e-3), 1.0)
    assert overlap(second.outline, doubtful.outline) == pytest.approx(1, abs=1e-3)
    assert second.confidence > SURE
    assert len(new) == 3


def test_edits_of_the_result_outlast_later_looks_and_a_broken_file_is_left_alone(tmp_path):
    eye, path = Eye(open_folder(tmp_path)), tmp_path / BUILDINGS_FILE
    eye.fly(1, 0, 60)
    eye.spotter.publish()
    document = json.loads(path.read_bytes())
    deleted, moved = published(tmp_path)[0], shapely.box(79, -1, 93, 9)
    l_shaped = min(document["features"], key=lambda each: -len(each["geometry"]["coordinates"][0]))
    l_shaped["geometry"]["coordinates"] = [FRAME.to_earth(shapely.get_coordinates(moved)).tolist()]
    del document["features"][0]
    path.write_text(json.dumps(document)[:-5])
    assert [type(each) for each in eye.spotter.step([], 0.0)] == [Caution]
    assert path.read_text() == json.dumps(document)[:-5]
    path.write_text(json.dumps(document, indent=1))
    for _ in range(2):
        eye.fly(1, 0, 30)
        planned_for = eye.spotter.publish().buildings
        assert len(after := published(tmp_path)) == len(planned_for) == 4
        assert not any(overlap(each.outline, deleted.outline) > 0.1 for each in after)
        assert (overlap(after[-1].outline, moved), after[-1].confidence) == (pytest.approx(1, abs=1e-3), 1.0)
