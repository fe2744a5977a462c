"""Makes `config.py` importable from a checkout and from a wheel alike."""

import importlib.util
import sys
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from app.errors import BadInput
from app.resources import resource_path

if TYPE_CHECKING:
    from config import Settings
else:
    _spec = importlib.util.spec_from_file_location("app.config", resource_path("config.py"))
    _config = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_config)
    Settings = _config.Settings

__all__ = ["Settings", "load_settings"]


def load_settings(**options: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"MESHPILOT_{str(fault['loc'][0]).upper()}: {fault['msg']}. Change or unset it.") from error
