import numpy as np
import shapely

from app.planning.scan.next_views import NextViews
from tests.planning.worlds import HUT_HEIGHT_M, HUT_M, known_hut

AT_M = np.array([1.5, 0, 2.1])


def roof(points_m, normals):
    return normals[:, 2] > 0.5


def far_wall(points_m, normals):
    return normals[:, 0] > 0.5


def test_a_whole_model_needs_no_more_flying():
    assert NextViews().best(known_hut(), AT_M) is None


def test_one_missing_patch_is_not_worth_the_way():
    known = known_hut(missed=lambda points_m, normals: np.linalg.norm(points_m - [7.5, 0, 1], axis=1) < 0.15)
    assert NextViews().best(known, AT_M) is None


def test_a_flat_roof_is_seen_from_above_and_from_beside_the_target():
    chosen = NextViews().best(known_hut(missed=roof), AT_M)
    assert chosen.points_m[:, 2].min() > HUT_HEIGHT_M + 0.8
    assert shapely.distance(HUT_M, shapely.points(chosen.points_m[:, :2])).min() > 1.2


def test_a_missed_wall_is_seen_from_its_own_side():
    assert NextViews().best(known_hut(missed=far_wall), AT_M).points_m[:, 0].max() > 8


def test_it_does_not_ask_for_a_side_that_a_wall_shuts_off():
    assert NextViews().best(known_hut(shapely.box(7.6, -12, 8, 12), missed=far_wall), AT_M) is None


def test_it_gives_up_on_surface_that_good_views_do_not_mend():
    known, views = known_hut(missed=far_wall), NextViews()
    passes = 0
    while chosen := views.best(known, AT_M):
        views.flown(known, chosen.points_m, chosen.aside_rad)
        passes += 1
        assert passes < 6
    assert passes
