"""What the station needs to know of a kind of flight. Each kind is one subclass, listed in `plans/kinds.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, StringConstraints, create_model

from app.drones.kinds import TELLO_KIND, DroneKind, kind_of, mavlink_kind
from app.drones.mavlink import MAVLINK
from app.drones.urls import SimulatedDrone, is_autopilot, parse_drone_url
from app.formats.mission.archive import Line
from app.formats.mission.folder import RECORD_DIR
from app.formats.record.flight_record import flight_dirs
from app.geometry.aircraft import Aircraft
from app.missions.flying.aircraft import aircraft_of
from app.settings import Settings
from app.station.drone_url import check_drone_url
from app.station.plans.layout import Layout
from app.store.models import MissionStatus

REGION_FILE = "region.geojson"
FURTHEST_FLYING = aircraft_of(MAVLINK)
_STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

DroneUrl = Annotated[Line, Field(max_length=500)]


def one_of(names: Iterable[str]) -> StringConstraints:
    return StringConstraints(pattern=f"^({'|'.join(names)})$")


@dataclass(frozen=True)
class FlightRequest(ABC):
    """What the operator asks. A subclass is a dataclass of JSON values, which its mission's row keeps.

    The limits on its fields are for one that comes in an archive. A new plan gets its faults from `lay_out`.
    """

    kind: ClassVar[str]  # Also the command that flies it.
    title: ClassVar[str]
    resumed_from: ClassVar[tuple[MissionStatus, ...]] = (MissionStatus.PARTIAL, MissionStatus.FAILED)

    drone: DroneUrl

    @classmethod
    @abstractmethod
    def from_body(cls, body: Mapping[str, Any], settings: Settings) -> Self:
        """From a body that has passed its schema. Defaults are filled in, so that a resumed flight gets the same."""

    @abstractmethod
    def lay_out(self, settings: Settings) -> Layout[Any]:
        """Raises BadInput if the plan cannot be flown, with the `place` if the fault has one."""

    @abstractmethod
    def check_shapes(self) -> None:
        """Raises BadInput if no drone could fly them. What its own drone can do is checked before it flies."""

    @abstractmethod
    def as_flown(self, folder: Path, settings: Settings) -> Layout[Any]:
        """The layout of the mission in this folder, in its flight's own frame: GPS may have moved that."""

    @abstractmethod
    def checklist(self, layout: Any, *, again: bool) -> tuple[str, ...]:
        """What the operator confirms before this layout of it is flown."""

    @abstractmethod
    def write_options(self, folder: Path) -> list[str]:
        """For its command. Puts the plan in the mission's folder, where the options point."""

    @staticmethod
    @abstractmethod
    def can_fly_on(folder: Path) -> bool:
        """Whether the same command would fly again in the folder of a mission that has ended."""

    @staticmethod
    @abstractmethod
    def can_finish(folder: Path) -> bool:
        """Whether that folder holds a flight of which results can still be made."""

    @classmethod
    def must_finish_first(cls, folder: Path) -> bool:
        return cls.can_finish(folder)

    @classmethod
    def stored_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.metadata.get("stored", True)]

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.stored_names()}

    @classmethod
    def check_archived(cls, stored: Mapping[str, Any]) -> None:
        """Takes no more than POST /missions does. Raises pydantic's ValidationError, or BadInput."""
        described: dict[str, Any] = {
            field.name: (field.type, ... if field.default is MISSING else field.default)
            for field in fields(cls)
            if field.name in cls.stored_names()
        }
        create_model(cls.title, __config__=_STRICT, **described).model_validate(stored)
        request = cls(**stored)
        parse_drone_url(request.drone)
        request.check_shapes()

    def check(self, settings: Settings) -> None:
        """Refuses now what the flight would refuse later."""
        check_drone_url(self.drone)
        self.lay_out(settings)


def kind_named(url: str) -> DroneKind:
    """A plan that names no drone is for a Tello."""
    drone = parse_drone_url(url) if url else None
    if drone is None or isinstance(drone, SimulatedDrone):
        return mavlink_kind() if drone and is_autopilot(url) else TELLO_KIND
    return kind_of(drone)


def aircraft_named(url: str) -> Aircraft:
    return aircraft_of(kind_named(url).capabilities)


def last_record(folder: Path) -> Path | None:
    return next(reversed(flight_dirs(folder / RECORD_DIR)), None)
