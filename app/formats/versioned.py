"""A dataclass as a JSON file, with its `version`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from app.errors import BadInput
from app.formats.atomic import write_atomically

_T = TypeVar("_T")


def write_versioned(path: Path, content: Any, version: int) -> None:
    write_atomically(path, json.dumps({"version": version, **asdict(content)}, allow_nan=False).encode())


def read_versioned(path: Path, kind: type[_T], version: int, mend: str = "") -> _T | None:
    """None if there is no such file. `mend` says what to do about a damaged one."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > version:
            raise BadInput(f"{path} was written by a newer meshpilot. Upgrade to open it.")
        json.dumps(stored, allow_nan=False)  # Refuses NaN and infinity, which Python's reader lets through.
        return TypeAdapter(kind).validate_python(stored)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(f"{path} is damaged. {mend}".strip()) from error
