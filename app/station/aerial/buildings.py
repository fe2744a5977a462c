"""The buildings of a picture or a survey, with the user's corrections, and the plan that scans one."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from shapely import Polygon

from app.drones.simulated import SIMULATED_ORIGIN
from app.drones.urls import is_autopilot
from app.errors import BadInput, Conflict, NotFound
from app.formats.aerial.picture_folder import Picture, read_found
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings
from app.formats.survey.corrections import Corrections, Outline
from app.formats.survey.folder import SurveyFolder
from app.geometry.buildings import Building, largest_part
from app.geometry.geodesy import Takeoff
from app.missions.survey.scan_of import scan_region
from app.settings import Settings
from app.station.missions import PICTURE, Missions
from app.station.plans.request import aircraft_named
from app.station.plans.survey_request import SurveyRequest
from app.store.models import Mission

NO_PLACE = "This photo has no place on the Earth, so it can be outlined but not flown. Open a GeoTIFF for that."
_BESIDE_M = 12.0  # From a building to a take-off point that is only suggested.


class Buildings:
    """Outlines are in degrees, or in pixels for a photo with no place."""

    def __init__(self, missions: Missions, settings: Settings) -> None:
        self._missions, self._settings = missions, settings
        self._correcting = threading.Lock()

    def found(self, mission: Mission) -> list[Building] | None:
        """As the detector left them. None if it has not yet."""
        folder = self._missions.folder(_with_buildings(mission))
        if mission.kind == PICTURE:
            return read_found(folder)
        return read_buildings(folder / BUILDINGS_FILE) if (folder / BUILDINGS_FILE).exists() else None

    def corrections(self, mission: Mission) -> Corrections:
        return Corrections.load(self._missions.folder(_with_buildings(mission)))

    def corrected(self, mission: Mission) -> list[Building]:
        return self.corrections(mission).applied_to(self.found(mission) or [])

    def correct(self, mission: Mission, drawn: Sequence[Outline], removed: Sequence[Outline], revision: int) -> int:
        """Takes the place of the corrections of this `revision`, and gives the next."""
        if not self._missions.folder(_with_buildings(mission)).is_dir():
            raise Conflict("The picture has not been opened yet. Wait for its job.")
        if self.is_placed(mission) and any(abs(x) > 360 or abs(y) > 90 for each in (*drawn, *removed) for x, y in each):
            raise BadInput("An outline lies off the Earth. Give its corners in degrees, longitude first.")
        with self._correcting:
            if (stored := self.corrections(mission).revision) != revision:
                raise Conflict("These buildings have been corrected elsewhere. Fetch them again.", revision=stored)
            Corrections(tuple(drawn), tuple(removed), revision + 1).save(self._missions.folder(mission))
        return revision + 1

    def is_placed(self, mission: Mission) -> bool:
        picture = Picture.load(self._missions.folder(mission))
        return mission.kind != PICTURE or bool(picture and picture.footprint_deg)

    def known_deg(self, mission_id: int) -> list[Building]:
        """For a survey to start from."""
        try:
            found = self.found(mission := self._missions.get(mission_id))
        except NotFound as error:
            raise BadInput(f"{error} Choose another picture, or none.") from error
        if found is None and not self.corrections(mission).drawn:
            raise BadInput(f"The buildings of “{mission.name}” have not been found yet. Wait for that, or draw them.")
        if not self.is_placed(mission):
            raise BadInput(NO_PLACE)
        return self.corrected(mission)

    def scan_plan(self, mission: Mission, outline_deg: Outline) -> dict[str, Any]:
        """From the survey's own take-off point, by its first drone with GPS, inside its fence."""
        if not self.is_placed(_with_buildings(mission)):
            raise Conflict(NO_PLACE)
        roof_deg = largest_part(Polygon(outline_deg))
        if roof_deg.is_empty or np.abs(roof_deg.bounds[1::2]).max() > 90 or np.abs(roof_deg.bounds).max() > 360:
            raise BadInput("This outline is no place on the Earth. Give its corners in degrees, longitude first.")
        building, request = Building(roof_deg, 1.0), mission.request
        drone = next(filter(is_autopilot, request.get("drones") or filter(None, [request.get("drone")])), None)
        if mission.kind == PICTURE:
            region = scan_region(building, SIMULATED_ORIGIN if mission.simulated else _beside(building))
            return {"kind": "scan", "drone": drone, "region": region}
        setup = SurveyFolder(self._missions.folder(mission)).setup()
        plan, takeoff = setup.plan, setup.frame
        region = scan_region(building, takeoff, plan.drawn_fence_m, plan.no_fly_m)
        reach_m = np.linalg.norm(building.moved(takeoff.to_mission).outline.exterior.coords, axis=1).max()
        if drone and not mission.simulated and reach_m + _BESIDE_M > aircraft_named(drone).range_m:
            region["features"][-1] = scan_region(building, _beside(building))["features"][-1]  # The take-off point.
        # Only the survey's own height is known to be clear of the trees and masts on the way.
        ceiling_m = max(self._settings.gps_ceiling_m, plan.height_m)
        return {"kind": "scan", "drone": drone, "region": region, "ceiling_m": ceiling_m}


def _with_buildings(mission: Mission) -> Mission:
    if mission.kind not in (PICTURE, SurveyRequest.kind):
        raise NotFound(f"Mission {mission.id} is neither a survey nor an aerial picture, so it has no buildings.")
    return mission


def _beside(building_deg: Building) -> Takeoff:
    """South of it, and facing it. The drone's GPS gives the true one."""
    middle_deg = building_deg.outline.centroid
    middle = Takeoff(middle_deg.x, middle_deg.y, heading_deg=0.0)
    south_m = building_deg.moved(middle.to_mission).outline.bounds[0] - _BESIDE_M
    longitude_deg, latitude_deg = middle.to_earth(np.array([[south_m, 0.0]]))[0].tolist()
    return Takeoff(longitude_deg, latitude_deg, heading_deg=0.0)
