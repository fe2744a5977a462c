"""Every kind of job.

A kind is a function `(mission_folder, params, progress) -> dict | None` that is safe to kill and to run again.
The share in its progress is of the whole job.
"""

from dataclasses import dataclass
from typing import Literal

Lane = Literal["long", "short"]  # Each runs one job at a time, in order.


@dataclass(frozen=True)
class JobKind:
    function: str  # As module:name, since only the job's own process imports it.
    lane: Lane
    makes_mission: bool = False  # Its mission runs while it does, and ends as it does.


KINDS = {
    "import": JobKind("app.missions.imports.station_job:import_job", "long", makes_mission=True),
    "detect": JobKind("app.station.aerial.picture_job:detect_job", "long", makes_mission=True),
    "restore": JobKind("app.station.jobs.restore:restore_job", "short", makes_mission=True),
    "export": JobKind("app.missions.export.run:export_job", "short"),
    "edit": JobKind("app.missions.review.editing:edit_job", "short"),
}
