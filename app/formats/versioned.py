"""Reads a JSON file that meshpilot wrote, with its `version`."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from app.errors import BadInput

_T = TypeVar("_T")


def read_versioned(path: Path, kind: type[_T], version: int, mend: str) -> _T | None:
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
        raise BadInput(f"{path} is damaged. {mend}") from error
