"""Finds the files that sit beside the package in a checkout and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def is_checkout() -> bool:
    return not (_PACKAGE / "config.py").exists()


def resource_path(name: str) -> Path:
    """Where `static`, `templates`, `models`, `migrations` or `config.py` is."""
    return (_PACKAGE.parent if is_checkout() else _PACKAGE) / name
