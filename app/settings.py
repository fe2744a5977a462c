"""Makes `config.py` importable from a checkout and from a wheel alike."""

import importlib.util
import sys
from typing import TYPE_CHECKING

from app.resources import resource_path

if TYPE_CHECKING:
    from config import Settings
else:
    _spec = importlib.util.spec_from_file_location("app.config", resource_path("config.py"))
    _config = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_config)
    Settings = _config.Settings

__all__ = ["Settings"]
