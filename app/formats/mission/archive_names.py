"""Which files of a mission travel in its archive. The same list decides what is packed and what is unpacked."""

import os
import re
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from app.formats.aerial.picture_folder import AERIAL_FILE, FOUND_FILE, LAID_OUT_FILE, PICTURE_FILE
from app.formats.file_names import is_portable
from app.formats.mission.coverage_file import COVERAGE_FILE
from app.formats.mission.edits import EDITED_DIR, EDITS_FILE
from app.formats.mission.folder import JOB_FILE, MAP_DIR, RECORD_DIR
from app.formats.mission.journey import JOURNEY_FILE
from app.formats.mission.measurement_file import MEASUREMENTS_FILE
from app.formats.mission.result_files import CLOUD_FILE, MESH_FILE, POSES_FILE
from app.formats.report.report_file import REPORT_FILE, REPORT_PAGE
from app.formats.routes import ROUTES_FILE
from app.formats.survey.buildings_file import BUILDINGS_FILE
from app.formats.survey.corrections import CORRECTIONS_FILE

KNOWN_BUILDINGS_FILE = "known-buildings.geojson"  # Those that the station gave a survey to start from.
_MODEL = {MESH_FILE, CLOUD_FILE, POSES_FILE, REPORT_FILE, REPORT_PAGE}
_BESIDE = {
    *(JOB_FILE, EDITS_FILE, MEASUREMENTS_FILE, COVERAGE_FILE, JOURNEY_FILE),
    *(BUILDINGS_FILE, KNOWN_BUILDINGS_FILE, CORRECTIONS_FILE, ROUTES_FILE),
    *(AERIAL_FILE, LAID_OUT_FILE, PICTURE_FILE, FOUND_FILE),
    *("region.geojson", "flight.log", "faults.log"),
}
_CLUTTER = re.compile(r"\..*|cache|thumbs\.db|desktop\.ini", re.IGNORECASE)  # Locks and unfinished files too.


def belongs(name: str) -> bool:
    """Named one by one, because a mission's folder also holds the key to its flight."""
    top, *rest = parts = name.split("/")
    if not all(is_portable(part) and not _CLUTTER.fullmatch(part) for part in parts):
        return False
    if not rest:
        return top in _MODEL | _BESIDE
    return top in (MAP_DIR, RECORD_DIR) or (top == EDITED_DIR and len(rest) == 2 and rest[1] in _MODEL)


def files_of(folder: Path) -> dict[str, os.stat_result]:
    """The map and the record come last, so that what a user may change is read before a long download gets to them."""
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if belongs(name := path.relative_to(folder).as_posix()) and S_ISREG((status := path.lstat()).st_mode):
                    found[name] = status
    return dict(sorted(found.items(), key=lambda file: (file[0].startswith((MAP_DIR, RECORD_DIR)), file[0])))
