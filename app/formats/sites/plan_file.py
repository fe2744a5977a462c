"""A plan as one GeoJSON file: the region, with the settings in a member that other programs pass over."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.errors import BadInput
from app.formats.sites.geojson import STORED_MEMBER
from app.geometry.survey_plan import MAX_DRONES

_VERSION = 1


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True, frozen=True)


class Circle(_Strict):
    """A target in a plan with no map."""

    ahead_m: float
    left_m: float = 0.0
    radius_m: float


class PlanSettings(_Strict):
    name: str | None = Field(default=None, max_length=80)
    drone: str | None = Field(default=None, max_length=500)
    target: Circle | None = None
    standoff_m: float | None = None
    detail_mm: float | None = None
    height_m: float | None = None
    ceiling_m: float | None = None
    kind: Literal["scan", "goto", "survey"] | None = None
    goal_m: list[float] | None = Field(default=None, min_length=3, max_length=3)  # This and the next three: a Go to's.
    sensing: Literal["camera", "rig"] | None = None
    search: str | None = Field(default=None, max_length=40)
    detour_m: float | None = None
    minutes: float | None = None  # This and the rest are a survey's.
    gain: Literal["confidence", "uncertainty"] | None = None
    drone_count: int | None = Field(default=None, ge=1, le=MAX_DRONES)
    drones: list[Annotated[str, Field(max_length=500)]] | None = Field(default=None, max_length=MAX_DRONES)


def plan_file(region: dict[str, Any] | None, settings: PlanSettings) -> bytes:
    region = region or {"type": "FeatureCollection", "features": []}
    stored = {"version": _VERSION, **settings.model_dump(exclude_none=True)}
    return json.dumps({**region, STORED_MEMBER: stored}).encode()


def settings_from(stored: Any) -> PlanSettings | None:
    if stored is None:
        return None
    if not isinstance(stored, dict) or not isinstance(version := stored.get("version"), int | float):
        raise BadInput(f"Its `{STORED_MEMBER}` settings have no `version`. Download the plan again.")
    if version > _VERSION:
        raise BadInput("It was saved by a newer meshpilot. Upgrade to open it.")
    try:
        return PlanSettings.model_validate({key: value for key, value in stored.items() if key != "version"})
    except ValidationError as error:
        fault = error.errors()[0]
        setting = ascii(".".join(map(str, fault["loc"])))
        raise BadInput(f"Its setting {setting:.40} is wrong ({fault['msg']}). Mend it, or leave it out.") from error
