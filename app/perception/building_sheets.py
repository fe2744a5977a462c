"""Joins the buildings of map sheets that abut or overlap."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Polygon

from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.perception.building_outlines import simplified, united, without_overlaps

_REACH_M = 1.0  # An outline may end so far short of the edge that cuts its building.


def joined_sheets(footprints_deg: Sequence[Polygon], found_deg: Sequence[Sequence[Building]]) -> list[Building]:
    """A piece at its sheet's edge is united with what another sheet has just beyond it."""
    sheet_of = np.repeat(np.arange(len(found_deg)), [len(buildings) for buildings in found_deg])
    if len(set(sheet_of)) < 2:
        return [building for buildings in found_deg for building in buildings]
    middle_deg = footprints_deg[0].centroid
    frame = Takeoff(middle_deg.x, middle_deg.y, heading_deg=90)
    pieces = [building.moved(frame.to_mission) for buildings in found_deg for building in buildings]
    footprints = shapely.transform(footprints_deg, frame.to_mission)
    grown = shapely.buffer([piece.outline for piece in pieces], _REACH_M, join_style="mitre")
    beyond = shapely.difference(grown, footprints[sheet_of])
    first, second = shapely.STRtree(grown).query(beyond, "intersects")
    goes_on = shapely.area(shapely.intersection(beyond[first], grown[second])) > shapely.area(beyond[first]) / 2
    same = goes_on & (sheet_of[first] != sheet_of[second])
    buildings = without_overlaps(united(pieces, first[same], second[same], _REACH_M))
    whole = {id(piece) for piece in pieces}
    simple = (each if id(each) in whole else Building(simplified(each.outline), each.confidence) for each in buildings)
    return [building.moved(frame.to_earth) for building in simple]
