"""A job's time left, from its pace so far."""

_LEAST_S, _LEAST_SHARE = 3.0, 0.03  # Any less tells nothing of the pace.


class TimeLeft:
    """Times are seconds at work. The pace counts from the first report, since a resumed job starts part of the way."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._end_s: float | None = None

    def note(self, now_s: float, share: float) -> None:
        first_s, first_share = self._first = self._first or (now_s, share)
        if now_s - first_s >= _LEAST_S and share - first_share >= _LEAST_SHARE:
            self._end_s = now_s + (1 - share) * (now_s - first_s) / (share - first_share)

    def at(self, now_s: float) -> float | None:
        """None until the pace is known, and while a silent stage runs past the estimate."""
        return self._end_s - now_s if self._end_s is not None and self._end_s > now_s else None
