"""Every error has one shape, `{"message": "one line", "detail": {...}}`, wherever it arose."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from apiflask import APIFlask, HTTPError
from flask import request
from werkzeug import Response, exceptions
from werkzeug.exceptions import ClientDisconnected, HTTPException, MethodNotAllowed, RequestEntityTooLarge
from werkzeug.routing import IntegerConverter

from app.errors import BadInput, Conflict, MeshpilotError, NotFound

_STATUSES = {BadInput: 422, Conflict: 409, NotFound: 404}
_FAULTS_TOLD = 5


def refusal(status: int, message: str, detail: Any = None, headers: Any = None) -> Response:
    body = json.dumps({"message": " ".join(message.splitlines()), "detail": detail or {}}, default=str)
    return Response(body, status, headers, content_type="application/json")


class _WholeNumber(IntegerConverter):
    """Werkzeug answers a number that is out of range with 405, if the address has several methods."""

    def to_python(self, value: str) -> int:
        try:
            return super().to_python(value)
        except ValueError:
            raise exceptions.NotFound from None


def explain_errors(app: APIFlask) -> None:
    """Call it before adding routes."""
    app.url_map.converters["int"] = _WholeNumber
    app.register_error_handler(MeshpilotError, _explain_failure)
    app.register_error_handler(HTTPError, _explain_abort)
    app.register_error_handler(HTTPException, _explain_http_error)


def _explain_failure(error: MeshpilotError) -> Response:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    return refusal(status, str(error), error.detail)


def _explain_abort(error: HTTPError) -> Response:
    message = " ".join(islice(_field_faults(error.detail), _FAULTS_TOLD)) or error.message or ""
    return refusal(error.status_code, message, error.detail, error.headers)


def _explain_http_error(error: HTTPException) -> Response:
    match error:
        case MethodNotAllowed():
            message = f"This address takes no {request.method}. See /api/docs for what it takes."
        case RequestEntityTooLarge() if request.max_content_length:
            limit = f"{mb / 1000:.3g} GB" if (mb := request.max_content_length / 1e6) >= 1000 else f"{mb:.3g} MB"
            message = f"The body is over this route's limit of {limit}. Send less."
        case ClientDisconnected():
            message = "The body stopped before its end. Send it again."
        case HTTPException(code=404):
            message = "The station has nothing at this address. See /api/docs for its routes."
        case HTTPException(code=500):
            message = "The station failed at this request. Try again; its terminal shows the cause."
        case _:
            message = error.description or error.name
    return refusal(error.code or 500, message, headers=error.get_headers())


def _field_faults(detail: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """The first name of a path is where the field stood, such as `json` or `query`."""
    if isinstance(detail, dict):
        for name, faults in detail.items():
            yield from _field_faults(faults, path if name == "_schema" else (*path, str(name)))
    elif isinstance(detail, list):
        for fault in detail:
            yield from _field_faults(fault, path)
    elif detail:
        yield f"{'.'.join(path[1:])}: {detail}" if path[1:] else str(detail)
