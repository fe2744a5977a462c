"""What the station needs to know of a kind of flight. Each kind is one subclass, listed in `flight_kinds.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from app.drones.urls import SimulatedDrone, parse_drone_url
from app.settings import Settings
from app.station.layout import Layout
from app.station.simulated_scenes import check_scene

REGION_FILE = "region.geojson"


@dataclass(frozen=True)
class FlightRequest(ABC):
    """What the operator asks. A subclass is a dataclass of JSON values, which its mission's row keeps."""

    kind: ClassVar[str]  # Also the command that flies it.
    title: ClassVar[str]

    drone: str

    @classmethod
    @abstractmethod
    def from_body(cls, body: Mapping[str, Any], settings: Settings) -> Self:
        """From a body that has passed its schema. Defaults are filled in, so that a resumed flight gets the same."""

    @abstractmethod
    def lay_out(self, settings: Settings) -> Layout:
        """Raises BadInput if the plan cannot be flown, with the `place` if the fault has one."""

    @abstractmethod
    def write_options(self, folder: Path) -> list[str]:
        """For its command. Puts the plan in the mission's folder, where the options point."""

    @staticmethod
    @abstractmethod
    def can_fly_on(folder: Path) -> bool:
        """Whether the same command would fly again in the folder of a mission that is not complete."""

    @staticmethod
    @abstractmethod
    def can_finish(folder: Path) -> bool:
        """Whether that folder holds a flight of which results can still be made."""

    @classmethod
    def must_finish_first(cls, folder: Path) -> bool:
        return cls.can_finish(folder)

    def check(self, settings: Settings) -> None:
        """Refuses now what the flight would refuse later."""
        if isinstance(drone := parse_drone_url(self.drone), SimulatedDrone):
            check_scene(drone.scene)
        self.lay_out(settings)
