"""One building, from all the pictures that show it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from shapely import Polygon

from app.formats.survey.looks import Look, Sighting
from app.geometry.arrays import Floats
from app.geometry.buildings import Building, largest_part

USUAL_ROOF_M = 4.0  # Above take-off.
_ROOF_DOUBT_M, _PLACE_DOUBT_M = 4.0, 1.5  # One standard deviation each: of that, and of where a picture is put.
_CUT_WEIGHT, _MISS_WEIGHT = 0.3, 0.5  # Against a whole sighting from the same height.
_KNOWN_FROM_M = 30.0  # An outline from the user's picture weighs as a sighting from this height.
_ALIKE = 1.6  # Two outlines whose areas differ by more are not of the same thing, but of a part or a pair.


def weight_of(look: Look) -> float:
    """As the pixels on a roof."""
    return look.camera_m[2] ** -2


@dataclass(eq=False)
class View:
    look: Look
    sighting: Sighting
    shift_m: Floats = field(default_factory=lambda: np.zeros(2))  # Brings its picture onto those that came before.

    @cached_property
    def ground_m(self) -> Polygon:
        return largest_part(Polygon(self.sighting.ring_m))

    @cached_property
    def middle_m(self) -> Floats:
        return np.array(self.ground_m.centroid.coords[0])

    @property
    def weight(self) -> float:
        return weight_of(self.look) * (_CUT_WEIGHT if self.sighting.is_cut else 1.0)

    @property
    def lean(self) -> Floats:
        """How far outwards a roof seems to lie, for each metre of its height."""
        return (self.middle_m - self.look.camera_m[:2]) / self.look.camera_m[2]

    def at_m(self, roof_m: float, shift_m: Floats | float = 0.0) -> Polygon:
        """Its outline if the roof is so high."""
        under_m, share = np.array(self.look.camera_m[:2]), 1 - roof_m / self.look.camera_m[2]
        return shapely.transform(self.ground_m, lambda points_m: under_m + share * (points_m - under_m) + shift_m)


class Track:
    def __init__(self, known: Building | None = None) -> None:
        """A known building keeps its outline. One that a person vouched for keeps its confidence too."""
        self.known = known
        self.views: list[View] = []
        self.outline_m: Polygon = known.outline if known else Polygon()
        self.roof_m = USUAL_ROOF_M
        self._missed = 0.0

    @property
    def is_whole(self) -> bool:
        return self.known is not None or not all(view.sighting.is_cut for view in self.views)

    @property
    def support(self) -> float:
        return sum(view.weight * view.sighting.confidence for view in self.views)

    @property
    def confidence(self) -> float:
        """The mean over the pictures that should show it, where one that does not counts as nought."""
        if self.known and (self.known.confidence == 1 or not (self.views or self._missed)):
            return self.known.confidence
        prior, prior_weight = (self.known.confidence, _KNOWN_FROM_M**-2) if self.known else (0.0, 0.0)
        weight = sum(view.weight for view in self.views) + self._missed + prior_weight
        return min((self.support + prior * prior_weight) / weight, 0.99)

    def miss(self, look: Look) -> None:
        self._missed += _MISS_WEIGHT * weight_of(look)

    def add(self, *views: View) -> None:
        self.views += views
        if self.known:
            return
        if whole := [view for view in self.views if not view.sighting.is_cut]:
            self._fit(whole)
        else:
            pieces_m = [view.at_m(self.roof_m, view.shift_m) for view in self.views]
            self.outline_m = largest_part(shapely.union_all(pieces_m))

    def _fit(self, whole: list[View]) -> None:
        """The best view gives the shape. All that agree with it give the place, and by their leans the height."""
        best = max(whole, key=lambda view: view.weight * view.sighting.confidence / (1 + view.lean @ view.lean))
        best_m2 = best.at_m(self.roof_m).area
        alike = [view for view in whole if 1 / _ALIKE < view.at_m(self.roof_m).area / best_m2 < _ALIKE]
        weights = np.array([view.weight / best.weight for view in alike])
        leans, middles_m = np.array([view.lean for view in alike]), np.array([view.middle_m for view in alike])
        mean_lean, mean_m = np.average(leans, 0, weights), np.average(middles_m, 0, weights)
        spread, prior = weights[:, None] * (leans - mean_lean), (_PLACE_DOUBT_M / _ROOF_DOUBT_M) ** 2
        roof_m = (np.sum(spread * middles_m) + prior * USUAL_ROOF_M) / (np.sum(spread * leans) + prior)
        lowest_m = min(view.look.camera_m[2] for view in self.views)
        self.roof_m = float(np.clip(roof_m, -lowest_m, 0.6 * lowest_m))
        self.outline_m = best.at_m(self.roof_m, mean_m - best.middle_m - self.roof_m * (mean_lean - best.lean))
