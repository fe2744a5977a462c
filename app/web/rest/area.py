"""What every area of the API shares: its prefix, the token and the station."""

from typing import Any

from apiflask import APIBlueprint, HTTPTokenAuth
from flask import current_app

from app.station.station import Station
from app.store.models import Mission
from app.web.guard import WRONG_TOKEN, is_token

MISSION = "/missions/<int(max=999999999):mission_id>"
_auth = HTTPTokenAuth()


def area(name: str, tag: str) -> APIBlueprint:
    blueprint = APIBlueprint(name, __name__, url_prefix="/api/v1", tag=tag)

    @blueprint.before_request
    @blueprint.auth_required(_auth)
    def require_token() -> None:
        """Guards every route of the area, present and future."""

    return blueprint


def station() -> Station:
    return current_app.extensions["station"]


def find_mission(mission_id: int) -> Mission:
    return station().missions.get(mission_id)


@_auth.verify_token
def _verify(token: str) -> bool:
    return is_token(token, station().token)


@_auth.error_processor
def _refuse(_: Exception) -> tuple[dict[str, Any], int]:
    return {"message": WRONG_TOKEN, "detail": {}}, 401
