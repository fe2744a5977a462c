"""The result of one check, as `meshpilot doctor` prints it and the station shows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    GOOD = "good"
    WARNING = "warning"  # A flight may start.
    FAULT = "fault"
    MEASURING = "measuring"
    UNKNOWN = "unknown"  # It cannot be measured until an earlier check passes.


@dataclass(frozen=True)
class Finding:
    name: str
    verdict: Verdict
    value: str | None = None  # What was measured, with its unit.
    cause: str | None = None  # This and the next have no full stop.
    mend: str | None = None
    command: str | None = None  # For a terminal: it carries out the mend.

    @property
    def line(self) -> str:
        return f"{self.cause}. {self.mend}" + (f": {self.command}" if self.command else ".")


def fault_from(name: str, line: str) -> Finding:
    """`line` is an error's: the cause, then the mend."""
    cause, _, mend = line.rstrip(".").rpartition(". ")
    return Finding(name, Verdict.FAULT, None, cause or mend, mend if cause else "Try again")


def first_fault(findings: Iterable[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.verdict is Verdict.FAULT), None)


def is_settled(findings: Iterable[Finding]) -> bool:
    return all(finding.verdict is not Verdict.MEASURING for finding in findings)
