"""How well an obstacle CNN does on renders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.networks.obstacle_net import ObstacleNet
from app.perception.obstacles import REACH_M

_CLOSE_M = 2.0
_BATCH = 16


@dataclass(frozen=True)
class Score:
    pictures: int
    blocked_share: float
    accuracy: float
    missed_share: float  # Of those that are blocked.
    false_alarm_share: float  # Of those that are free.
    close_missed_share: float  # Of those that are blocked within 2 m.

    def describe(self) -> str:
        return (
            f"{self.accuracy:.1%} right on {self.pictures:,} pictures, of which {self.blocked_share:.0%} are blocked. "
            f"It misses {self.missed_share:.1%} of those ({self.close_missed_share:.1%} within {_CLOSE_M:g} m), "
            f"and calls {self.false_alarm_share:.1%} of the free ones blocked."
        ).replace("%", " %")


def score(network: ObstacleNet, records: Sequence[np.void]) -> Score:
    batches = (np.array(records[first : first + _BATCH]) for first in range(0, len(records), _BATCH))
    said = np.concatenate([network.look(each["picture"].copy(), each["height_m"].copy())[0] for each in batches]) >= 0.5
    clear_m = np.array([record["clear_m"] for record in records])
    blocked, wrong = clear_m < REACH_M, said != (clear_m < REACH_M)
    shares = (wrong[among].sum() / max(among.sum(), 1) for among in (blocked, ~blocked, clear_m < _CLOSE_M))
    return Score(len(records), float(blocked.mean()), float(1 - wrong.mean()), *map(float, shares))
