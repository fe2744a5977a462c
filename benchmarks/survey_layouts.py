"""Settlements for the survey planner's benchmark, and what an imperfect first look makes of them."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Polygon, affinity

from app.geometry.arrays import Floats
from app.geometry.buildings import Building
from app.geometry.paths import resampled
from app.geometry.survey_plan import MAX_BUDGET_S, SIDE_OVERLAP, Route, SurveyPlan
from app.planning.survey import Member

KINDS = ("hamlets", "streets", "town", "farms")
MISSED, FALSE_ALARMS = 0.2, 0.2  # For each true building.


@dataclass(frozen=True)
class Layout:
    kind: str
    plan: SurveyPlan
    members: list[Member]
    true_m: Floats  # The middle of each building.
    detected: list[Building]

    def within(self, budget_s: float) -> "Layout":
        return replace(self, plan=replace(self.plan, budget_s=budget_s))

    def seen(self, routes: list[Route]) -> int:
        """True buildings whose middle is in a 4:3 picture, of which one is taken each second."""
        half_m = self.plan.swath_m / (1 - SIDE_OVERLAP) / 2
        seen = np.zeros(len(self.true_m), bool)
        for route in (route for route in routes if route.seconds):
            track = resampled(route.points_m[:, :2], self.plan.speed_mps) @ [1, 1j]
            steps = np.diff(track)
            offsets = ((self.true_m @ [1, 1j])[:, None] - track[:-1]) * np.exp(-1j * np.angle(steps))
            seen |= ((np.abs(offsets.real) < 0.75 * half_m) & (np.abs(offsets.imag) < half_m)).any(axis=1)
        return int(seen.sum())


def fleet(drones: int, first_m: tuple[float, float] = (0.0, 0.0)) -> list[Member]:
    """In a row, each with its own layer, and kept out of the air over the other pads."""
    pads_m = [(first_m[0] + 8.0 * drone, first_m[1]) for drone in range(drones)]
    columns_m = [shapely.Point(pad_m).buffer(3.6, quad_segs=2) for pad_m in pads_m]
    return [
        Member(index + 1, (*pad_m, 0.0), pad_m, 30.0 + 8 * index, np.inf, (*columns_m[:index], *columns_m[index + 1 :]))
        for index, pad_m in enumerate(pads_m)
    ]


def layout(seed: int) -> Layout:
    """The kinds take turns, and so do one, two and three drones. Some areas are L-shaped, and some have zones."""
    rng, kind, drones = np.random.default_rng(seed), KINDS[seed % len(KINDS)], 1 + seed % 3
    size_m = rng.uniform(300, 450, 2) * (1 + 0.25 * (drones - 1))
    area_m = shapely.box(0, 0, *size_m)
    if seed % 5 == 1:
        area_m = area_m.difference(shapely.box(*(size_m * rng.uniform(0.5, 0.7, 2)), *size_m))
    zones_m = tuple(shapely.Point(size_m * rng.uniform(0.2, 0.8, 2)).buffer(30) for _ in range(2 * (seed % 5 > 2)))
    members = fleet(drones, (rng.uniform(0, 0.9) * size_m[0], 0.0))
    pads_m = tuple(member.home_m for member in members)
    plan = SurveyPlan(area_m, MAX_BUDGET_S, no_fly_m=zones_m, pads_m=pads_m)

    true_m = _settled_m(kind, size_m, rng)
    true_m = true_m[shapely.contains_xy(area_m.difference(plan.zones_m), *true_m.T)]
    found_m = true_m[rng.random(len(true_m)) > MISSED]
    false_m = rng.uniform(0, size_m, (round(FALSE_ALARMS * len(true_m)), 2))
    places_m = np.vstack([found_m + rng.normal(0, 1.5, found_m.shape), false_m])
    confidences = np.concatenate([rng.beta(5, 2, len(found_m)), rng.beta(3, 3.5, len(false_m))])
    detected = [
        Building(house_m(place_m, rng), float(each)) for place_m, each in zip(places_m, confidences, strict=True)
    ]
    return Layout(kind, plan, members, true_m, detected)


def house_m(place_m: Floats, rng: np.random.Generator) -> Polygon:
    half_m = rng.uniform(3, 7, 2)
    return affinity.rotate(shapely.box(*(place_m - half_m), *(place_m + half_m)), rng.uniform(0, 90))


def _settled_m(kind: str, size_m: Floats, rng: np.random.Generator) -> Floats:
    count = int(size_m.prod() / 1e4 * rng.uniform(3, 6))
    outliers_m = rng.uniform(0, size_m, (count // 8, 2))
    if kind == "hamlets":
        centres_m = rng.uniform(0.1, 0.9, (rng.integers(3, 7), 2)) * size_m
        return np.vstack([outliers_m, rng.choice(centres_m, count) + rng.normal(0, 28, (count, 2))])
    if kind == "streets":
        streets = shapely.linestrings(rng.uniform(0, size_m, (2, 3, 2)))
        along_m = shapely.line_interpolate_point(rng.choice(streets, count), rng.random(count), normalized=True)
        return np.vstack([outliers_m, shapely.get_coordinates(along_m) + rng.normal(0, 12, (count, 2))])
    if kind == "town":
        return np.vstack([outliers_m, size_m * (rng.uniform(0.25, 0.75, 2) + rng.normal(0, 0.16, (2 * count, 2)))])
    return rng.uniform(0, size_m, (count, 2))
