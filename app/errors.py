"""Failures that a user can act on. Each message is one line: the cause, then the mend."""


class MeshpilotError(Exception):
    """A job failed or ended early."""

    exit_status = 1


class BadInput(MeshpilotError):
    """A file, an option or a request cannot be used as given."""

    exit_status = 2
