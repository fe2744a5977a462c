"""Keeps the libraries' caches in the data folder, so that an installed meshpilot writes nowhere else."""

import os
from contextlib import suppress

from app.errors import BadInput
from app.resources import is_checkout

# Mesa, ezdxf and Hugging Face follow the first. Numba would write in site-packages, which may be read-only.
_FOLDERS = {
    "XDG_CACHE_HOME": "cache",
    "NUMBA_CACHE_DIR": "cache/numba",
    "MPLCONFIGDIR": "cache/matplotlib",
    "TORCHINDUCTOR_CACHE_DIR": "cache/torch",
}

_ours: set[str] = set()


def keep_caches_in_data_folder() -> None:
    """The libraries read these as they load. A checkout shares its compiled code with the tests, so it is left be."""
    unset = [name for name in _FOLDERS if not os.environ.get(name)]
    if is_checkout() or not unset:
        return
    from app.settings import load_settings

    with suppress(BadInput, OSError):  # A command that needs the settings or the folder says what is wrong.
        data_dir = load_settings().data_dir.expanduser().absolute()
        data_dir.mkdir(0o700, parents=True, exist_ok=True)  # As private as the station makes it.
        for name in unset:
            (data_dir / _FOLDERS[name]).mkdir(parents=True, exist_ok=True)
            os.environ[name] = str(data_dir / _FOLDERS[name])
            _ours.add(name)


def users_environment() -> dict[str, str]:
    """For a program that is not ours, and has caches of its own."""
    return {name: value for name, value in os.environ.items() if name not in _ours}
