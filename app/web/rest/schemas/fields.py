"""Fields and shapes that several areas of the API use."""

from datetime import UTC, datetime
from typing import Any

from apiflask import Schema
from apiflask.fields import Field, Integer, List, Nested, String
from apiflask.validators import OneOf, Range, Regexp

from app.drones.urls import without_login
from app.missions.back_ends.choice import DEPTH_METHODS, TRACKERS

DRONE_URL = "`sim:SCENE[?model=px4]`, `tello://HOST[:PORT]` or `mavlink:CONNECTION[?video=URL]`."
PLAIN_TEXT = Regexp(r"[^\x00-\x1f\ud800-\udfff]*\Z", error="Use one line of plain text.")


def about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


def nothing_when(description: str) -> dict[Any, Any]:
    """For `responses`: a 204, which unlike a 404 is no error in a browser's console."""
    return {204: {"description": description}}


class Utc(Field):
    def _serialize(self, value: datetime | None, *_: Any, **__: Any) -> str | None:
        return value.replace(tzinfo=UTC).isoformat() if value else None


class BackEndsIn(Schema):
    tracker = String(validate=OneOf(TRACKERS), **about("One of the station's `trackers`. Left out, the default."))
    depth = String(validate=OneOf(DEPTH_METHODS), **about("Left out, the method that measures best."))


class PageIn(Schema):
    limit = Integer(load_default=50, validate=Range(1, 200))
    before = Integer(validate=Range(1, 999_999_999), **about("The `next` of the page before."))


def page_of(item: type[Schema]) -> type[Schema]:
    """Newest first. A page is found by id and not by count, so it stays right while items come and go."""
    fields: dict[str, Any] = {
        "items": List(Nested(item)),
        "next": Integer(allow_none=True, **about("Send it as `before` for the next page. Null on the last.")),
    }
    return type(f"{item.__name__.removesuffix('Out')}Page", (Schema,), fields)


def without_passwords(plan: dict[str, Any]) -> dict[str, Any]:
    """For what others may see. A drone's URL may hold those of its video and its RTK corrections."""
    drone, drones = plan.get("drone"), plan.get("drones")
    one = {"drone": without_login(drone)} if drone else {}
    return plan | one | ({"drones": [*map(without_login, drones)]} if drones else {})
