"""The station's two pages, and the headers that keep other sites and stored files out of them."""

import re
import secrets

from apiflask import APIBlueprint
from flask import Response, make_response, render_template, request

from app.station.aerial.basemaps import online_maps
from app.web.rest.area import station

pages = APIBlueprint("pages", __name__, enable_openapi=False)

_CLOSED = "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
# Whatever else a browser opens, such as a report from another station's archive, gets no script and no origin.
_INERT = f"sandbox allow-downloads; default-src 'none'; img-src data:; style-src 'unsafe-inline'; {_CLOSED}"


@pages.get("/")
def dashboard() -> Response:
    nonce = secrets.token_urlsafe(16)
    tiles = " ".join(_source_of(each.tile_url) for each in online_maps(station().settings))
    # Safari before 15.4 does not count a WebSocket as 'self'. A policy cannot name an IPv6 address.
    socket = "" if request.host.startswith("[") else f"ws://{request.host}"
    policy = f"script-src 'self' 'nonce-{nonce}'; img-src 'self' blob: data: {tiles}; connect-src 'self' blob: {socket}"
    return _page(render_template("dashboard.html", nonce=nonce), policy)


@pages.get("/api/docs")
def api_docs() -> Response:
    return _page(render_template("api_docs.html"), "img-src 'self' blob: data:")


@pages.after_app_request
def _add_headers(response: Response) -> Response:
    if request.blueprint != pages.name and request.endpoint != "static":
        response.headers.add("Content-Security-Policy", _INERT)  # Added, so that no route can loosen it.
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Referrer-Policy"] = "strict-origin"  # Tile servers ask for a Referer, and get no more than this.
    return response


def _source_of(tile_url: str) -> str:
    return re.sub(r"\{\w+\}", "*", "/".join(tile_url.split("/")[:3]))


def _page(html: str, policy: str) -> Response:
    response = make_response(html)
    response.headers["Content-Security-Policy"] = f"default-src 'self'; object-src 'none'; {policy}; {_CLOSED}"
    return response
