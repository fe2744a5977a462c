"""What every area of the API shares: its prefix, the token and the station."""

from pathlib import Path

from apiflask import APIBlueprint, abort
from flask import current_app, request

from app.station.flights.control import CLIENT_LENGTH, SCRIPT
from app.station.station import Station
from app.store.models import Mission
from app.web.guard import WRONG_TOKEN, is_token
from app.web.tickets import Tickets

PREFIX = "/api/v1"
MISSION = "/missions/<int(max=999999999):mission_id>"
_WRONG_TICKET = "This link has expired, or is for another address. Start the download again."


def area(name: str, tag: str) -> APIBlueprint:
    blueprint = APIBlueprint(name, __name__, url_prefix=PREFIX, tag=tag)
    blueprint.before_request(_require_token)
    return blueprint


def station() -> Station:
    return current_app.extensions["station"]


def tickets() -> Tickets:
    return current_app.extensions["tickets"]


def client_in(headers: dict[str, str]) -> str:
    """Of headers that have passed `ClientIn`."""
    return headers.get("client", "")[:CLIENT_LENGTH] or SCRIPT


def find_mission(mission_id: int) -> Mission:
    return station().missions.get(mission_id)


def mission_folder(mission_id: int) -> Path:
    return station().missions.folder(find_mission(mission_id))


def _require_token() -> None:
    """Runs before a route reads anything of the body."""
    if is_token(request.authorization and request.authorization.token, station().token):
        return
    has_ticket = request.method == "GET" and "ticket" in request.args
    if not (has_ticket and tickets().admits(request.path, request.query_string.decode(errors="replace"))):
        abort(401, _WRONG_TICKET if has_ticket else WRONG_TOKEN, headers={"WWW-Authenticate": "Bearer"})
