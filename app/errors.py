"""Failures that a user can act on. Each message is one line: the cause, then the mend."""

from typing import Any


class MeshpilotError(Exception):
    """A job failed or ended early. `detail` is for a program, such as the place where a region is at fault."""

    exit_status = 1

    def __init__(self, message: str, **detail: Any) -> None:
        super().__init__(message)
        self.detail = detail


class BadInput(MeshpilotError):
    """A file, an option or a request cannot be used as given."""

    exit_status = 2


class Conflict(MeshpilotError):
    """A sound request that cannot be met in the present state."""


class NotFound(MeshpilotError):
    """The station has no such thing."""
