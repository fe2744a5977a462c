"""Reads a JSON body for any route, so that what gets past here can be stored and sent back."""

import json
import math
from typing import Any

from apiflask import abort
from flask import Request
from marshmallow import Schema, missing
from werkzeug.exceptions import RequestEntityTooLarge

from app.errors import BadInput

_MAX_DEPTH = 32
_MAX_DIGITS = 30
_TOO_DEEP = f"The JSON is nested over {_MAX_DEPTH} levels deep. Send only the fields that the route takes."


def load_json(request: Request, _schema: Schema) -> Any:
    body = request.get_data()
    if request.content_length is None and len(body) == request.max_content_length:
        raise RequestEntityTooLarge  # Werkzeug cuts a chunked body off at the limit without a word.
    if not body:
        return missing
    if not request.is_json:
        abort(415, "This route takes JSON. Send `Content-Type: application/json`.")
    try:
        value = json.loads(body, parse_float=_finite, parse_constant=_finite, parse_int=_whole)
    except RecursionError:
        abort(400, _TOO_DEEP)
    except ValueError as error:
        abort(400, f"The body is not JSON: {error}. Mend it and send it again.")
    if _is_too_deep(value):
        abort(400, _TOO_DEEP)
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise BadInput(f"The body holds the number {text[:_MAX_DIGITS]}, which is not finite. Give an ordinary one.")
    return number


def _whole(text: str) -> int | float:
    """Python's integers have no end, and one past a float's range would break whatever computes with it."""
    return int(text) if len(text) <= _MAX_DIGITS else _finite(text)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH + 1):
        nests = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for nest in nests for item in nest]
    return bool(level)
