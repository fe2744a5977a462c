"""Watches a Tello's video for other drones."""

from collections.abc import Sequence
from pathlib import Path

from app.messages import Message


class Sentry:
    def __init__(self, weights: Path | None = None) -> None:
        self._weights = weights

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        return []
