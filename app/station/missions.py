"""The missions of one data folder: their rows and their files."""

import secrets
from pathlib import Path
from typing import Any

from app.errors import NotFound
from app.formats.report import REPORT_FILE, REPORT_PAGE
from app.station.scan_request import REGION_FILE
from app.store.models import Mission, MissionStatus
from app.store.store import Store, utc_now

# Named one by one, because a mission's folder also holds the key to its flight.
_DOWNLOADS = ("mesh.glb", "cloud.ply", "poses.txt", REPORT_PAGE, REPORT_FILE, REGION_FILE, "*.log", "record/**/*")


class Missions:
    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store, self._data_dir = store, data_dir

    def all(self) -> list[Mission]:
        return self._store.missions()

    def running(self) -> list[Mission]:
        return [mission for mission in self.all() if mission.status is MissionStatus.RUNNING]

    def get(self, mission_id: int) -> Mission:
        if mission := self._store.mission(mission_id):
            return mission
        raise NotFound(f"There is no mission {mission_id}.")

    def add(self, kind: str, name: str, request: dict[str, Any]) -> Mission:
        now = utc_now()
        folder = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        return self._store.add(
            Mission(kind=kind, name=name, folder=folder, request=request, status=MissionStatus.RUNNING, started_at=now)
        )

    def end(self, mission_id: int, status: MissionStatus, reason: str | None) -> None:
        self._store.end(mission_id, status, reason)

    def reopen(self, mission_id: int) -> Mission:
        return self._store.reopen(mission_id)

    def folder(self, mission: Mission) -> Path:
        return self._data_dir / "missions" / mission.folder

    def files(self, mission: Mission) -> dict[str, Path]:
        folder = self.folder(mission)
        paths = [path for pattern in _DOWNLOADS for path in sorted(folder.glob(pattern)) if path.is_file()]
        return {path.relative_to(folder).as_posix(): path for path in paths}
