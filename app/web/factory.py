"""Builds the web application round a station."""

import mimetypes

from apiflask import APIFlask
from apiflask.schema_adapters.marshmallow import parser

from app.resources import resource_path
from app.station.station import Station
from app.web.guard import HostCheck
from app.web.json_body import load_json
from app.web.live import LiveFeed
from app.web.openapi import describe_api
from app.web.pages import pages
from app.web.refusals import explain_errors
from app.web.rest import (
    about,
    basemaps,
    buildings,
    drones,
    exports,
    flights,
    imports,
    jobs,
    journey,
    measurements,
    missions,
    plans,
    review,
    routes,
    tickets,
)
from app.web.rest.area import PREFIX
from app.web.sockets import socket_server
from app.web.streams import Streams
from app.web.tickets import Tickets

_MAX_BODY_BYTES = 1_000_000  # A route that takes more sets `request.max_content_length` before it reads.
_AREAS = (
    *(about, tickets, plans, routes, basemaps, drones, flights),
    *(missions, measurements, review, journey, buildings, exports, imports, jobs),
)


def create_app(station: Station) -> APIFlask:
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries say text/plain, which a module cannot be.
    parser.location_loader("json")(load_json)
    app = APIFlask(
        __name__,
        title="meshpilot",
        version="1",
        spec_path=f"{PREFIX}/openapi.json",
        docs_path=None,
        static_folder=str(resource_path("static")),
        template_folder=str(resource_path("templates")),
    )
    app.config.update(MAX_CONTENT_LENGTH=_MAX_BODY_BYTES)
    app.extensions.update(station=station, tickets=Tickets())
    explain_errors(app)
    for blueprint in (pages, *(module.api for module in _AREAS)):
        app.register_blueprint(blueprint)
    describe_api(app)
    app.extensions["live"] = LiveFeed(socket_server(app), station)
    app.wsgi_app = HostCheck(Streams(app.wsgi_app), station.settings.host)  # type: ignore[method-assign]
    return app
