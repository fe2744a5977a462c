"""Which of a survey's cells are done, and which still want a look."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from app.geometry.arrays import Floats, Image
from app.geometry.survey_plan import SurveyPlan
from app.messages.survey import CellState, Spotted
from app.planning.survey import cell_gains

_GRACE_S = 10.0  # For a picture to reach the spotter and be searched.
_TRIES = 2


class Ledger:
    """A cell is done when a picture shows it. One that was flown over with no picture to show for it is tried again."""

    def __init__(self, plan: SurveyPlan, spotted: Spotted, unreachable: Collection[int] = ()) -> None:
        self._plan, self._unreachable = plan, frozenset(unreachable)
        self._cells = frozenset(range(len(plan.grid)))
        self.spotted, self.gains = spotted, self._gains(spotted)
        self.has_spotter = False
        self._passed_s: dict[int, float] = {}
        self._glanced_s: dict[int, float] = {}
        self._tries = Counter[int]()
        self._now_s = 0.0

    def hear(self, spotted: Spotted) -> None:
        self.spotted, self.gains, self.has_spotter = spotted, self._gains(spotted), True

    def advance(self, now_s: float) -> None:
        self._now_s = now_s

    def pass_over(self, cells: Iterable[int], *, high: bool) -> None:
        for cell in cells:
            (self._glanced_s if high else self._passed_s)[cell] = self._now_s
            self._tries[cell] += not high

    @property
    def done(self) -> frozenset[int]:
        given_up = {cell for cell, tries in self._tries.items() if tries >= _TRIES}
        return self.spotted.seen | self._presumed(self._passed_s) | given_up

    @property
    def unseen(self) -> frozenset[int]:
        """Those that no first look has covered."""
        return self._cells - self.spotted.glanced - self._presumed(self._glanced_s) - self.done - self._unreachable

    @property
    def worthy(self) -> frozenset[int]:
        """Of a close look, done or not. With no building to go by, all are."""
        built_on = frozenset(np.flatnonzero(self.gains).tolist()) or self._cells
        return (built_on | self.unseen) - self._unreachable

    @property
    def wanted(self) -> frozenset[int]:
        return self.worthy - self.done

    @property
    def progress(self) -> float:
        worthy = self.worthy
        return len(worthy & self.done) / len(worthy) if worthy else 1.0

    def states(self, planned: Collection[int] = ()) -> Image:
        states = np.full(len(self._cells), CellState.UNSEEN, np.uint8)
        states[list(self.spotted.glanced)] = CellState.GLANCED
        states[list(planned)] = CellState.PLANNED
        states[list(self.spotted.seen if self.has_spotter else self.done)] = CellState.SEEN
        return states

    def _presumed(self, passed_s: dict[int, float]) -> set[int]:
        return {cell for cell, at_s in passed_s.items() if not self.has_spotter or self._now_s - at_s < _GRACE_S}

    def _gains(self, spotted: Spotted) -> Floats:
        return cell_gains(self._plan, spotted.buildings)
