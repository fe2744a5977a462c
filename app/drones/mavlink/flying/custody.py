"""Whether the drone is still ours: any mode that we did not ask for means that a pilot or a failsafe has it."""

from collections.abc import Iterable

from app.drones.mavlink.stacks import Mode


class Custody:
    def __init__(self, mode: Mode) -> None:
        self._mode = mode
        self._asked: list[Mode] = []  # In order, and not yet seen.

    def expect(self, mode: Mode) -> None:
        if mode != self._mode and mode not in self._asked:
            self._asked.append(mode)

    def intruder(self, heard: Iterable[Mode]) -> Mode | None:
        for mode in heard:
            if mode in self._asked:
                self._mode, self._asked = mode, self._asked[self._asked.index(mode) + 1 :]
            elif mode != self._mode:
                return mode
        return None
