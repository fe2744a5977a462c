"""Aerial pictures: each is a mission, whose job finds its buildings. One that has a place is a base map too."""

import re
from contextlib import suppress

from app.errors import BadInput, Conflict, NotFound
from app.formats.aerial import geotiff
from app.formats.aerial.picture_folder import Picture
from app.formats.aerial.tiles import Tile
from app.station.aerial.basemaps import as_png
from app.station.jobs.queue import JobQueue
from app.station.missions import PICTURE, Missions, new_folder_name, new_mission
from app.station.simulation.scenes import AREAS
from app.store.models import Job, Mission

_MAP_ID = re.compile(r"picture-([0-9]{1,9})-[0-9a-f]+")


class Pictures:
    def __init__(self, missions: Missions, jobs: JobQueue) -> None:
        self._missions, self._jobs = missions, jobs

    def placed(self) -> list[tuple[Mission, Picture]]:
        """Newest first."""
        found = []
        for mission in self._missions.of_kind(PICTURE):
            with suppress(BadInput, OSError):  # Review names what is damaged.
                if (picture := self.of(mission)) and picture.footprint_deg:
                    found.append((mission, picture))
        return found

    def of(self, mission: Mission) -> Picture | None:
        return Picture.load(self._missions.folder(mission))

    def photograph(self, scene: str) -> Job:
        """The simulator takes the picture."""
        if scene not in AREAS:
            raise NotFound(f"There is no such scene to survey. Use {', '.join(AREAS)}.")
        mission = new_mission(PICTURE, f"The simulated {scene}", {"drone": f"sim:{scene}"}, new_folder_name())
        return self._jobs.submit("detect", mission, {"scene": scene})

    def search_again(self, mission: Mission) -> Job:
        if mission.kind != PICTURE or self.of(mission) is None:
            raise Conflict(f"Mission {mission.id} has no picture that was opened. Open one, or retry its job.")
        if self._jobs.unfinished(mission.id):
            raise Conflict("Its buildings are being looked for already. Wait for that, or cancel it.")
        return self._jobs.submit("detect", mission, {})

    def tile_png(self, map_id: str, tile: Tile) -> bytes | None:
        named = _MAP_ID.fullmatch(map_id)
        mission = self._missions.get(int(named[1])) if named else None
        if mission is None or (picture := self.of(mission)) is None:
            raise NotFound("There is no such picture. It may have been deleted.")
        return as_png(geotiff.draw(picture.map_path(self._missions.folder(mission)), picture.facts, tile))


def map_id_of(mission: Mission) -> str:
    """With a part of its folder's name, since a browser keeps tiles, and another data folder has the same ids."""
    return f"picture-{mission.id}-{mission.folder.rpartition('-')[2]}"


def is_picture(map_id: str) -> bool:
    return bool(_MAP_ID.fullmatch(map_id))
