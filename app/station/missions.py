"""The missions of one data folder: their rows and their files."""

import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, defer

from app.drones.urls import is_simulated
from app.errors import BadInput, Conflict, NotFound
from app.formats.mission.edits import model_dir
from app.formats.mission.journey import JOURNEY_FILE
from app.formats.report.report_file import REPORT_FILE, REPORT_PAGE
from app.formats.routes import ROUTES_FILE
from app.station.plans.request import REGION_FILE
from app.store.models import Job, Mission, MissionStatus
from app.store.store import Store, folded, utc_now

PICTURE = "picture"  # The kind of a mission that is an aerial picture.
MAX_NAME_CHARACTERS, MAX_NOTES_CHARACTERS = 200, 20_000
# Named one by one, because a mission's folder also holds the key to its flight.
_MODEL_FILES = ("mesh.glb", "cloud.ply", "poses.txt", REPORT_PAGE, REPORT_FILE)
_OTHER_FILES = (JOURNEY_FILE, REGION_FILE, ROUTES_FILE, "*.log", "record/**/*")
_KEPT = select(Mission).where(~Mission.deleted).order_by(Mission.id.desc())


class Missions:
    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store, self._data_dir = store, data_dir
        self.footage_root = data_dir / "footage"

    def newest(self, limit: int | None = None, before: int | None = None, words: Sequence[str] = ()) -> list[Mission]:
        """Without their requests and notes. Each of `words` must be somewhere in the name or the notes."""
        query = _KEPT.options(defer(Mission.request), defer(Mission.notes)).limit(limit)
        if before is not None:
            query = query.where(Mission.id < before)
        text = func.folded(Mission.name + "\n" + Mission.notes)
        with self._store.reads() as session:
            return list(session.scalars(query.where(*(func.instr(text, folded(word)) > 0 for word in words))))

    def of_kind(self, kind: str) -> list[Mission]:
        with self._store.reads() as session:
            return list(session.scalars(_KEPT.where(Mission.kind == kind)))

    def running(self) -> list[Mission]:
        with self._store.reads() as session:
            return list(session.scalars(_KEPT.where(Mission.status == MissionStatus.RUNNING)))

    def get(self, mission_id: int) -> Mission:
        with self._store.reads() as session:
            return mission_in(session, mission_id)

    def owns(self, folder_name: str) -> bool:
        with self._store.reads() as session:
            return session.scalar(select(Mission.id).where(Mission.folder == folder_name)) is not None

    def add(self, kind: str, name: str, request: dict[str, Any]) -> Mission:
        with self._store.sessions.begin() as session:
            session.add(mission := new_mission(kind, name, request, new_folder_name()))
        return mission

    def end(self, mission_id: int, status: MissionStatus, reason: str | None) -> None:
        with self._store.sessions.begin() as session:
            mission = mission_in(session, mission_id)
            mission.status, mission.reason, mission.ended_at = status, reason, utc_now()

    def reopen(self, mission_id: int) -> Mission:
        with self._store.sessions.begin() as session:
            mission = mission_in(session, mission_id)
            mission.status, mission.reason, mission.ended_at = MissionStatus.RUNNING, None, None
            mission.starts += 1
        return mission

    def label(self, mission_id: int, name: str | None = None, notes: str | None = None) -> Mission:
        with self._store.sessions.begin() as session:
            mission = mission_in(session, mission_id)
            mission.name = mission.name if name is None else name.strip()
            mission.notes = mission.notes if notes is None else notes
        return mission

    def hide(self, mission_id: int) -> None:
        """The first half of a deletion, after which there is no way back. `purge` is the second."""
        with self._store.sessions.begin() as session:
            mission = mission_in(session, mission_id)
            if mission.status is MissionStatus.RUNNING and mission.kind not in ("import", PICTURE):
                raise Conflict(f"Mission {mission_id} is still running. Land it, and delete it once it has ended.")
            session.execute(delete(Job).where(Job.mission_id == mission_id))
            mission.deleted = True

    def purge(self) -> None:
        """Removes what is hidden. A row goes last, so that files which cannot go now are tried again."""
        with self._store.reads() as session:
            hidden = list(session.scalars(select(Mission).where(Mission.deleted)))
        for mission in hidden:
            folders = (self.folder(mission), self.footage(mission))
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
            if not any(folder.exists() for folder in folders):
                with self._store.sessions.begin() as session:
                    session.execute(delete(Mission).where(Mission.id == mission.id))

    def folder(self, mission: Mission) -> Path:
        return self._data_dir / "missions" / mission.folder

    def footage(self, mission: Mission) -> Path:
        """What was uploaded for an import."""
        return self.footage_root / mission.folder

    def files(self, mission: Mission) -> dict[str, Path]:
        """What may be downloaded, by name. The model is the edited one, if there is one."""
        folder = model = self.folder(mission).resolve()
        with suppress(BadInput, OSError):  # Damaged edits must not lock the result away.
            model = model_dir(folder)
        others = (path for pattern in _OTHER_FILES for path in sorted(folder.glob(pattern)))
        paths = {name: model / name for name in _MODEL_FILES} | {p.relative_to(folder).as_posix(): p for p in others}
        return {name: path for name, path in paths.items() if path.is_file() and path.resolve() == path}  # No links.


def mission_in(session: Session, mission_id: int) -> Mission:
    mission = session.get(Mission, mission_id)
    if mission is None or mission.deleted:
        raise NotFound(f"There is no mission {mission_id}.")
    return mission


def new_mission(kind: str, name: str, request: dict[str, Any], folder: str) -> Mission:
    return Mission(
        kind=kind,
        name=name,
        folder=folder,
        request=request,
        simulated=flies_simulated(request),
        status=MissionStatus.RUNNING,
        started_at=utc_now(),
    )


def new_folder_name() -> str:
    return f"{utc_now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def flies_simulated(request: dict[str, Any]) -> bool:
    return is_simulated(request.get("drone") or "")
