"""Builds the web application round a station."""

import mimetypes
import re
import secrets
from collections.abc import Iterator
from typing import Any

from apiflask import APIFlask, HTTPError
from flask import Response, make_response, render_template, request
from flask_socketio import SocketIO

from app.errors import BadInput, Conflict, MeshpilotError, NotFound
from app.resources import resource_path
from app.station.simulated_targets import SCENES
from app.station.station import Station
from app.web.guard import HostCheck
from app.web.live import LiveFeed
from app.web.rest import about, basemaps, drones, exports, flights, imports, jobs, measurements, missions, plans, review

_ErrorResponse = tuple[dict[str, Any], int]
_MAX_BODY_BYTES = 1_000_000
_AREAS = (about, plans, basemaps, drones, flights, missions, measurements, review, exports, imports, jobs)
_STATUSES = {BadInput: 422, Conflict: 409, NotFound: 404}


def create_app(station: Station) -> APIFlask:
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries say text/plain, which a module cannot be.
    app = APIFlask(
        __name__,
        title="meshpilot",
        version="1",
        spec_path="/api/v1/openapi.json",
        docs_path=None,
        static_folder=str(resource_path("static")),
        template_folder=str(resource_path("templates")),
    )
    app.config.update(MAX_CONTENT_LENGTH=_MAX_BODY_BYTES)
    app.extensions["station"] = station
    for module in _AREAS:
        app.register_blueprint(module.api)
    app.error_processor(_explain_http_error)
    app.register_error_handler(MeshpilotError, _explain_failure)
    app.after_request(_add_headers)

    @app.get("/")
    @app.doc(hide=True)
    def dashboard() -> Response:
        nonce = secrets.token_urlsafe(16)
        response = make_response(render_template("dashboard.html", nonce=nonce, scenes=SCENES))
        response.headers["Content-Security-Policy"] = _content_policy(nonce, station.settings.tile_url)
        return response

    LiveFeed(SocketIO(app, async_mode="threading", ping_interval=5, ping_timeout=15), station)
    app.wsgi_app = HostCheck(app.wsgi_app, station.settings.host)  # type: ignore[method-assign]
    return app


def _content_policy(nonce: str, tile_url: str | None) -> str:
    tiles = re.sub(r"\{\w+\}", "*", "/".join(tile_url.split("/")[:3])) if tile_url else ""
    return (
        f"default-src 'self'; script-src 'self' 'nonce-{nonce}'; img-src 'self' blob: data: {tiles}; "
        f"connect-src 'self' blob: ws://{request.host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _add_headers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "strict-origin"  # Tile servers ask for a Referer, and get no more than this.
    return response


def _explain_failure(error: MeshpilotError) -> _ErrorResponse:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    return {"message": str(error), "detail": error.detail}, status


def _explain_http_error(error: HTTPError) -> tuple[dict[str, Any], int, Any]:
    message = " ".join(_field_faults(error.detail)) or error.message
    return {"message": message, "detail": error.detail}, error.status_code, error.headers


def _field_faults(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, faults in detail.items():
            yield from _field_faults(faults, name)
    elif detail:
        yield f"{field}: {' '.join(detail)}"
