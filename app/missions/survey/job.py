"""A survey as the user asked for it, checked before anything starts."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely import Polygon

from app.drones.kinds import DroneKind
from app.drones.urls import is_simulated
from app.errors import BadInput
from app.flight.fleet.berths import LOW_HEIGHT_M, LOW_SPEED_MPS
from app.formats.sites.survey_site import SurveySite
from app.geometry.buildings import Building
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_BUDGET_S, MAX_DRONES, Agility, Gain, SurveyPlan, swath_for_m
from app.plug_ins import weights_digest

DEFAULT_MINUTES, DEFAULT_HEIGHT_M = 10.0, 30.0
LOWEST_M = 15.0  # Over houses and trees, with room for a barometer's drift.
_SAMPLES, _SAMPLE_BYTES = 256, 4096
_LOW_SWATH_M, _LOW_MARGIN_M = 3.0, 1.0
_LOW_AGILITY = Agility(acceleration_mps2=0.1, climb_mps=0.2, descent_mps=0.3, ground_s=10.0)


@dataclass(frozen=True)
class SurveyJob:
    site: SurveySite
    kinds: Sequence[DroneKind]  # One for each drone.
    minutes: float = DEFAULT_MINUTES
    height_m: float = DEFAULT_HEIGHT_M
    gain: Gain = Gain.CONFIDENCE
    ceiling_m: float = HIGHEST_SURVEY_M
    reserve_pct: float = 25.0
    buildings_deg: Sequence[Building] | None = None  # The user's own.
    picture: Path | None = None  # A GeoTIFF of the area. Its buildings are detected, unless the user gave them.
    weights: Path | None = None  # Of the building detector.
    urls: Sequence[str] = ()  # With none, the survey is only planned.
    seed: int = 0
    stepped: bool = False

    def __post_init__(self) -> None:
        if not 1 <= len(self.kinds) <= MAX_DRONES:
            raise BadInput(f"A survey takes 1 to {MAX_DRONES} drones, not {len(self.kinds)}. Give so many.")
        if not 0 < 60 * self.minutes <= MAX_BUDGET_S:
            longest = f"{MAX_BUDGET_S / 60:.0f}"
            raise BadInput(f"A flight of {self.minutes:g} minutes cannot be planned. Give over 0 and up to {longest}.")
        if not LOW_HEIGHT_M <= self.ceiling_m <= HIGHEST_SURVEY_M:
            limits = f"{LOW_HEIGHT_M:g} to {HIGHEST_SURVEY_M:g} m"
            raise BadInput(f"A ceiling of {self.ceiling_m:g} m cannot be flown. Give {limits}.")
        if self.looks_down and not LOWEST_M <= self.height_m <= HIGHEST_SURVEY_M:
            limits = f"{LOWEST_M:g} to {HIGHEST_SURVEY_M:g} m"
            raise BadInput(f"A survey cannot be flown at {self.height_m:g} m. Give a height of {limits}.")

    @property
    def looks_down(self) -> bool:
        """Whether any of its drones can."""
        return any(kind.capabilities.gps for kind in self.kinds)

    @property
    def is_mapped(self) -> bool:
        return self.buildings_deg is not None or self.picture is not None

    def plan(self, site: SurveySite, pads_m: Sequence[tuple[float, float]]) -> SurveyPlan:
        """In the frame of this site. The narrowest camera sets the swath."""
        plan = partial(
            SurveyPlan,
            site.area_m,
            60 * self.minutes,
            gain=self.gain,
            ceiling_m=self.ceiling_m,
            reserve_pct=self.reserve_pct,
            drawn_fence_m=site.fence_m,
            no_fly_m=site.no_fly_m,
            pads_m=tuple(pads_m),
        )
        if not self.looks_down:
            return plan(LOW_HEIGHT_M, LOW_SPEED_MPS, _LOW_SWATH_M, margin_m=_LOW_MARGIN_M, agility=_LOW_AGILITY)
        cameras = [kind.capabilities.camera for kind in self.kinds if kind.capabilities.gps]
        swath_m = min(swath_for_m(self.height_m, camera.width, camera.fx) for camera in cameras)
        return plan(self.height_m, swath_m=swath_m)

    @property
    def identity(self) -> dict[str, Any]:
        """What decides the work. A later flight may have other drones, since one may have broken."""
        site, given = self.site, self.buildings_deg
        simulated = sorted({url for url in self.urls if is_simulated(url)})
        takeoffs_deg = [[*each.lon_lat_deg.round(7).tolist(), each.heading_deg] for each in site.takeoffs]
        return {
            "kind": "survey",
            "middle_deg": [site.frame.longitude_deg, site.frame.latitude_deg],
            "shapes": _digest([site.area_m, site.fence_m or Polygon(), *site.no_fly_m], 2),
            "buildings": None if given is None else _digest([building.outline for building in given], 7),
            "picture": self.picture and _sampled_digest(self.picture),
            "weights": weights_digest(self.weights),
            "minutes": self.minutes,
            "height_m": self.height_m,
            "swath_m": round(self.plan(site, [(0.0, 0.0)]).swath_m, 3),
            "ceiling_m": self.ceiling_m,
            "gain": self.gain,
            "planned_for": None if self.urls else {"drones": len(self.kinds), "takeoffs_deg": takeoffs_deg},
            "simulated": simulated and {"scenes": simulated, "seed": self.seed, "stepped": self.stepped},
        }


def _digest(shapes: Sequence[Polygon], decimals: int) -> str:
    corners = np.round(shapely.get_coordinates(shapes), decimals) + 0.0
    return hashlib.sha256(json.dumps(corners.tolist()).encode()).hexdigest()[:16]


def _sampled_digest(path: Path) -> str:
    """Of blocks spread over the file, which may be too large to read whole."""
    size, digest = path.stat().st_size, hashlib.sha256()
    with path.open("rb") as file:
        for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
            file.seek(start)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]
