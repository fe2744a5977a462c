"""Builds a user's tracker, depth method or planner from its `module:Class`, and refuses one of the wrong shape."""

import hashlib
import importlib.util
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from app.errors import BadInput

_T = TypeVar("_T")


def is_plug_in(name: str) -> bool:
    return ":" in name


def check_name(role: str, name: str, built_in: Iterable[str]) -> None:
    if name not in built_in and not is_plug_in(name):
        raise BadInput(f"There is no {role} named {name!r}. Use {', '.join(built_in)} or module:Class.")


def load_plug_in(role: str, name: str, interface: Callable[..., _T], weights: Path | None, **arguments: object) -> _T:
    """The class gets `arguments` by position, and then the weights' path if there is one."""
    try:
        build = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:  # Importing runs the user's code.
        raise BadInput(f"Cannot import the {role} {name}: {describe(error)}. Check the name and PYTHONPATH.") from error
    given = arguments | ({} if weights is None else {"weights": weights})
    if not _takes(build, len(given)):
        raise BadInput(
            f"Cannot build the {role} {name} as Class({', '.join(given)}). "
            "It must take the weights' path last if one is given, and else not need it."
        )
    try:
        built: _T = build(*given.values())
    except (Exception, SystemExit) as error:
        raise BadInput(f"Cannot build the {role} {name}: {describe(error)}. Check it and its weights.") from error
    for method, function in vars(interface).items():
        if inspect.isfunction(function) and not method.startswith("_"):
            _, *parameters = inspect.signature(function).parameters
            if not _takes(getattr(built, method, None), len(parameters)):
                raise BadInput(f"{name} is not a {role}. Give it a method {method}({', '.join(parameters)}).")
    return built


def describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".:")


def weights_digest(weights: Path | None) -> str | None:
    """By content, so that a file may move, and one that was trained further is not taken for the old."""
    if weights is None:
        return None
    if not weights.is_file():
        raise BadInput(f"There is no weights file {weights}. Check the path.")
    try:
        return _sha256(weights)
    except OSError as error:
        raise BadInput(f"Cannot read the weights file {weights}: {error.strerror}. Check its permissions.") from error


def code_digest(name: str) -> str | None:
    """Of the file of a plug-in's module, which is not run for this."""
    if is_plug_in(name):
        with suppress(ImportError, ValueError, OSError):
            spec = importlib.util.find_spec(name.partition(":")[0])
            return _sha256(Path(spec.origin)) if spec and spec.origin else None
    return None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Compiled code may not say what it takes.
        return True
    return True
