"""The route that the planner would fly if the target filled its region and only the drawn lines stood in the way."""

from dataclasses import dataclass

import numpy as np
import shapely

from app.errors import BadInput
from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.flight_plan import nearest_part
from app.geometry.paths import lengths_along_m, resampled
from app.geometry.scan_plan import ScanPlan
from app.geometry.ways import Ways
from app.planning.scan.known import CLEARANCE_M
from app.planning.scan.leg import SPACING_M
from app.planning.scan.router import WIDEST_DETOUR_M

_LEAST_SHARE = 0.15  # Of the ring. Less shows too little to make a model of.
_SHORTEST_ARC = 3  # In points.
_SIMPLIFIED_M = 0.02


@dataclass(frozen=True, eq=False)
class Preview:
    out_m: Floats  # From the ground to the first ring. This and the next two are N x 3.
    laps_m: Floats
    home_m: Floats
    cuts_m: list[Floats]  # The stretches of the ring that cannot be flown, each N x 2.
    ring_share: float  # What can.
    goes_round: bool  # Every cut has a detour, so the laps are whole.
    mean_distance_m: float  # From a lap to the region.
    fitting_standoff_m: float | None  # The largest smaller one at which nothing cuts the ring.

    @property
    def route_m(self) -> Floats:
        return np.vstack([self.out_m, self.laps_m[1:], self.home_m[1:]])


def preview(plan: ScanPlan, heights_m: list[float]) -> Preview:
    """Raises BadInput, with `place_m`, if too little of the ring can be reached."""
    flown_m = plan.fence_m.intersection(plan.mapped_m) if plan.is_ferried else plan.fence_m
    open_m = flown_m.difference(shapely.union_all([plan.region_m, *plan.keep_out_m]))
    open_m = open_m.simplify(_SIMPLIFIED_M).buffer(-CLEARANCE_M - plan.aircraft.bulk_m, quad_segs=3)
    open_m = open_m.simplify(_SIMPLIFIED_M)
    reached_m, base_m = nearest_part(open_m, plan.base_m), np.array(plan.base_m.coords[0])
    ring_m = resampled(shapely.get_coordinates(plan.ring_m()), SPACING_M)[:-1]
    arcs = _arcs(shapely.contains_xy(reached_m, *ring_m.T))
    share = sum(map(len, arcs)) / len(ring_m)
    fitting_m = None if share == 1 else _fitting_standoff_m(plan, reached_m)
    if share < _LEAST_SHARE:
        raise _refusal(ring_m, open_m, reached_m, fitting_m)

    flyable = np.concatenate(arcs)
    entry_m = ring_m[flyable[np.linalg.norm(ring_m[flyable] - base_m, axis=1).argmin()]]
    # The places: where the map begins, the entry, then the start and the end of each arc.
    places_m = np.vstack([entry_m if plan.is_ferried else base_m, entry_m, *(ring_m[arc[[0, -1]]] for arc in arcs)])
    ways = Ways(reached_m, places_m)
    onward = [*range(1, len(arcs)), 0]
    links_m = [ways.between_m(3 + 2 * this, 2 + 2 * following) for this, following in enumerate(onward)]
    cuts_m = [_between_m(ring_m, arcs[this][-1], arcs[following][0]) for this, following in enumerate(onward)]
    strays_m = [_strays_m(link_m, cut_m) for link_m, cut_m in zip(links_m, cuts_m, strict=True)]
    goes_round = max(strays_m) <= WIDEST_DETOUR_M
    order = np.roll(np.arange(len(arcs)), -1 - int(np.argmax(strays_m)))  # The worst link comes last.
    pieces_m = [piece_m for each in order for piece_m in (ring_m[arcs[each]], links_m[each][1:-1])]
    lap_m = np.vstack(pieces_m if goes_round else pieces_m[:-1])
    laps_m = _laps_m(lap_m, _index(lap_m, entry_m), len(heights_m), goes_round)
    home_m = ways.between_m(_index(places_m, laps_m[-1][-1]), 0)
    ferry_m = np.vstack([(0, 0, 0), plan.ferry_way_m])
    return Preview(
        out_m=np.vstack([ferry_m, _at_height_m(ways.between_m(0, 1), heights_m[0])]),
        laps_m=np.vstack([_at_height_m(*each) for each in zip(laps_m, heights_m, strict=True)]),
        home_m=np.vstack([_at_height_m(home_m, heights_m[-1]), ferry_m[::-1]]),
        cuts_m=[] if share == 1 else cuts_m,
        ring_share=share,
        goes_round=goes_round,
        mean_distance_m=plan.standoff_m if share == 1 else _mean_distance_m(lap_m, plan),
        fitting_standoff_m=fitting_m,
    )


def _arcs(flyable: Mask) -> list[Ints]:
    """The indices of each stretch, in order round the ring."""
    order = np.roll(np.arange(len(flyable)), -int(flyable.argmin()))
    runs = np.split(order, np.flatnonzero(np.diff(flyable[order])) + 1)
    return [run for run in runs if flyable[run[0]] and len(run) >= _SHORTEST_ARC]


def _between_m(ring_m: Floats, first: int, last: int) -> Floats:
    return ring_m[(first + np.arange((last - first) % len(ring_m) + 1)) % len(ring_m)]


def _strays_m(link_m: Floats, cut_m: Floats) -> float:
    """Either from the other, so that a way back along the same side of the target is no detour."""
    return float(shapely.hausdorff_distance(shapely.LineString(resampled(link_m, 1.0)), shapely.LineString(cut_m)))


def _laps_m(lap_m: Floats, entry: int, count: int, goes_round: bool) -> list[Floats]:
    """An arc is flown to one end and back to the other, and after that to and fro."""
    if goes_round:
        return [np.vstack([lap_m[entry:], lap_m[: entry + 1]])] * count
    first_m = np.vstack([lap_m[entry:], lap_m[-2::-1]])
    return [first_m, *(lap_m if index % 2 else lap_m[::-1] for index in range(1, count))]


def _index(points_m: Floats, point_m: Floats) -> int:
    return int(np.linalg.norm(points_m - point_m, axis=1).argmin())


def _at_height_m(places_m: Floats, height_m: float) -> Floats:
    return np.column_stack([places_m, np.full(len(places_m), height_m)])


def _mean_distance_m(lap_m: Floats, plan: ScanPlan) -> float:
    spacing_m = max(lengths_along_m(lap_m)[-1] / 100, SPACING_M)
    return float(shapely.distance(shapely.points(resampled(lap_m, spacing_m)), plan.region_m.convex_hull).mean())


def _fitting_standoff_m(plan: ScanPlan, reached_m: shapely.Polygon) -> float | None:
    smaller_m = np.arange(plan.aircraft.nearest_standoff_m, plan.standoff_m, 0.5)[::-1].tolist()
    return next((each_m for each_m in smaller_m if reached_m.contains(plan.ring_m(each_m).exterior)), None)


def _refusal(ring_m: Floats, open_m: shapely.Geometry, reached_m: shapely.Polygon, fitting_m: float | None) -> BadInput:
    beyond = shapely.contains_xy(open_m, *ring_m.T) & ~shapely.contains_xy(reached_m, *ring_m.T)
    if fitting_m is None and beyond.mean() >= _LEAST_SHARE:
        return BadInput(
            "The target cannot be reached: the fence and the no-fly zones leave no way to it that is wide enough. "
            "Widen the way to 3 m, or take off on the target's side.",
            place_m=shapely.shortest_line(reached_m, open_m.difference(reached_m)).centroid.coords[0],
        )
    mend = f"Use a stand-off of {fitting_m:g} m" if fitting_m else "Move them back, or use a smaller stand-off"
    return BadInput(
        f"There is no room to fly round the target: the fence and the no-fly zones bar nearly all of the ring. {mend}.",
        place_m=ring_m[_index(ring_m, np.zeros(2))],
    )
