import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity, box

from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.perception.building_outlines import simplified, traced, without_overlaps
from app.perception.building_sheets import joined_sheets
from app.perception.building_tiles import joined, tile_windows


def iou(first, second):
    return first.intersection(second).area / first.union(second).area


def town(rng, size_px):
    """Blocks, Ls and Us, from a hut to several tiles long, some wall to wall."""
    roofs = []
    for _ in range(60):
        width, length = np.exp(rng.uniform(np.log(12), np.log([200, 700])))
        yard = box(width / 3, length / 3, width * rng.choice([2 / 3, 1]), length)
        roof = box(0, 0, width, length) - (yard if rng.random() < 0.4 else shapely.Polygon())
        pair = [roof, box(-20, 0, 0, 20)][: rng.integers(1, 3)]
        turn, corner = rng.choice([0, rng.uniform(0, 360)]), rng.uniform(0, size_px)
        pair = [affinity.translate(affinity.rotate(each, turn, (0, 0)), *corner) for each in pair]
        if all(box(0, 0, *size_px).contains(new) and not any(new.intersects(old) for old in roofs) for new in pair):
            roofs += pair
    return roofs


@given(st.integers(0, 2**32), st.tuples(st.integers(100, 1200), st.integers(100, 1200)))
def test_no_building_is_cut_or_doubled_at_a_seam(seed, size_px):
    rng = np.random.default_rng(seed)
    roofs, windows = town(rng, size_px), tile_windows(size_px, np.array([300, 250]), 0.2)

    def seen(window):
        pieces = shapely.get_parts([roof & box(*window) for roof in roofs])
        shaken = (affinity.translate(piece, *rng.uniform(-0.4, 0.4, 2)) for piece in pieces if piece.area > 9)
        return [Building(piece, rng.uniform(0.5, 1)) for piece in shaken]

    found = joined(windows, map(seen, windows), edge_px=3)

    assert len(found) == len(roofs)
    assert all(max(iou(roof, building.outline) for building in found) > 0.75 for roof in roofs)


@given(st.tuples(st.integers(1, 5000), st.integers(1, 5000)), st.floats(110, 3000))
def test_tiles_cover_the_picture_and_overlap(size_px, tile_px):
    windows = np.array(tile_windows(size_px, np.full(2, tile_px), 0.2))
    for axis, length in enumerate(size_px):
        starts, ends = np.unique(windows[:, [axis, axis + 2]], axis=0).T
        assert (starts[0], ends[-1]) == (0, length)
        assert (ends - starts).max() <= tile_px + 1
        assert (ends[:-1] - starts[1:] >= 0.2 * tile_px - 1).all()


def test_a_stray_guess_across_a_seam_does_not_swallow_a_house():
    house, stray = Building(box(210, 10, 240, 40), 0.95), Building(box(200, 0, 400, 50), 0.06)
    assert joined([(0, 0, 300, 300), (200, 0, 500, 300)], [[house], [stray]], 3)[0] == house


@pytest.mark.parametrize("overlap_m", [0, 4])
def test_a_building_on_the_edge_of_two_sheets_comes_once_and_whole(overlap_m):
    frame, sheets = Takeoff(10, 60, 90), [box(0, 0, 50 + overlap_m, 50), box(50, 0, 100, 50)]
    roofs = [box(40, 10, 60, 20), box(44, 21, 57, 30), box(30, 35, 49.5, 45), box(70, 5, 80, 15)]
    seen = [[roof & sheet.buffer(-0.3) for roof in roofs if roof.intersects(sheet)] for sheet in sheets]
    found_deg = [[Building(piece, 0.9).moved(frame.to_earth) for piece in pieces] for pieces in seen]

    found = joined_sheets(list(shapely.transform(sheets, frame.to_earth)), found_deg)

    assert len(found) == len(roofs)
    assert all(max(iou(roof, each.moved(frame.to_mission).outline) for each in found) > 0.95 for roof in roofs)


def test_askew_neighbours_both_stay_and_a_double_goes():
    first, second, double = (affinity.rotate(box(x, 0, x + 10, 60), 45, (0, 0)) for x in (0, 10, 2))
    kept = without_overlaps([Building(double, 0.7), Building(second, 0.6), Building(first, 0.9)])
    assert [building.outline for building in kept] == [first, second]


@pytest.mark.parametrize(("notch", "corners"), [(0, 4), (14, 6)])
def test_a_mask_becomes_an_outline_with_few_corners(notch, corners):
    mask = np.ones((28, 28), np.float32)
    mask[:notch, :notch] = 0
    outline = simplified(traced(mask, np.array([10.0, 20, 50, 100])))
    assert len(outline.exterior.coords) - 1 == corners
    assert iou(outline, box(10, 20, 50, 100) - box(10, 20, 10 + notch / 28 * 40, 20 + notch / 28 * 80)) > 0.94
