"""Adds to the API's description what holds for every route: the token, the errors and the operations' names."""

import json
import re
import warnings
from collections import Counter
from typing import Any, cast

from apiflask import APIFlask

_ABOUT = (
    "Everything that the station's page does. Send the station's token as `Authorization: Bearer`. "
    "Lengths are in metres and positions in the mission frame, unless a field's name says otherwise."
)
_ERROR = {
    "type": "object",
    "required": ["message", "detail"],
    "additionalProperties": False,
    "properties": {
        "message": {"type": "string", "description": "One line: the cause, then the mend."},
        "detail": {"type": "object", "description": "For a program, such as each field's faults. May be empty."},
    },
}
_ALWAYS = {
    "400": "The request cannot be read, names another host, or comes from another site",
    "401": "The token is missing or wrong",
    "500": "The station failed, for instance on a full disk",
}
_WITH_BODY = {
    "413": "The body is over the route's limit",
    "415": "The body is of another type",
    "422": "A value cannot be used",
}
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def describe_api(app: APIFlask) -> None:
    app.config.update(
        DESCRIPTION=_ABOUT,
        SERVERS=[{"url": "/"}],
        AUTO_OPERATION_ID=True,
        SECURITY_SCHEMES={"token": {"type": "http", "scheme": "bearer"}},
        NOT_FOUND_DESCRIPTION="The station has no such thing",
        VALIDATION_ERROR_DESCRIPTION=_WITH_BODY["422"],
    )
    warnings.filterwarnings("ignore", ".* has already been added to the spec")  # See `_without_twins`.
    warnings.filterwarnings("ignore", "More than one regex validator")  # The first is described, and all are enforced.
    app.spec_processor(lambda spec: _complete(cast(dict[str, Any], spec), app))


def _complete(spec: dict[str, Any], app: APIFlask) -> dict[str, Any]:
    schemas = spec["components"]["schemas"]
    for theirs in ("HTTPError", "ValidationError"):
        schemas.pop(theirs, None)
    schemas["Error"] = _ERROR
    spec["security"] = [{"token": []}]
    operations = [operation for path in spec["paths"].values() for operation in path.values()]
    spec["tags"] = [{"name": name} for name in dict.fromkeys(tag["name"] for tag in spec["tags"])]
    _name(operations, app)
    for operation in operations:
        _describe_errors(operation)
    _type_path_parameters(spec["paths"], app)
    return _with_portable_patterns(_without_twins(spec))


def _name(operations: list[dict[str, Any]], app: APIFlask) -> None:
    """By the route's function, unless two share that name."""
    functions = {
        f"{method.lower()}_{rule.endpoint.replace('.', '_')}": rule.endpoint.rpartition(".")[2]
        for rule in app.url_map.iter_rules()
        for method in rule.methods or ()
    }
    uses = Counter(functions.get(operation["operationId"]) for operation in operations)
    for operation in operations:
        if (function := functions.get(operation["operationId"])) and uses[function] == 1:
            operation["operationId"] = function


def _describe_errors(operation: dict[str, Any]) -> None:
    common = _ALWAYS | (_WITH_BODY if "requestBody" in operation else {})
    responses = {status: {"description": cause} for status, cause in common.items()} | operation["responses"]
    for status, response in responses.items():
        if int(status) >= 400:
            response["content"] = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    operation["responses"] = dict(sorted(responses.items()))


def _type_path_parameters(paths: dict[str, Any], app: APIFlask) -> None:
    """APIFlask takes `<int(max=9):id>` for a string."""
    for rule in app.url_map.iter_rules():
        whole_numbers = re.findall(r"<int\b[^:]*:(\w+)>", rule.rule)
        operations = paths.get(re.sub(r"<(?:[^<:]+:)?(\w+)>", r"{\1}", rule.rule), {})
        for parameter in (each for operation in operations.values() for each in operation["parameters"]):
            if parameter["in"] == "path" and parameter["name"] in whole_numbers:
                parameter["schema"] = {"type": "integer", "minimum": 0}


def _without_twins(spec: dict[str, Any]) -> dict[str, Any]:
    """APIFlask adds a schema again, with a number, if it has met it inside another one before."""
    schemas = spec["components"]["schemas"]
    firsts = {name: re.sub(r"_?\d+$", "", name) for name in schemas}
    twins = {name: first for name, first in firsts.items() if first != name and schemas.get(first) == schemas[name]}
    for name in twins:
        del schemas[name]
    text = re.sub(r"(?<=#/components/schemas/)\w+", lambda name: twins.get(name[0], name[0]), json.dumps(spec))
    return json.loads(text)


def _with_portable_patterns(value: Any) -> Any:
    """Python matches a pattern from the start, and spells the end `\\Z`. JSON Schema does neither."""
    if isinstance(value, list):
        return [_with_portable_patterns(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: _with_portable_patterns(item) for key, item in value.items()}
    if isinstance(pattern := value.get("pattern"), str):
        pattern = pattern.removeprefix("^").replace(r"\ud800-\udfff", "")  # Half of a pair is no character there.
        value["pattern"] = "^" + _ESCAPE.sub(lambda escape: "$" if escape[1] == "Z" else escape[0], pattern)
    return value
