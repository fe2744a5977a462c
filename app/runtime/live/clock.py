"""The live runner's clock."""

import time
from dataclasses import dataclass, field


@dataclass(frozen=True)
class LiveClock:
    """Seconds since it was made. A copy in another process reads the same."""

    epoch_s: float = field(default_factory=time.perf_counter)

    def __call__(self) -> float:
        return time.perf_counter() - self.epoch_s
