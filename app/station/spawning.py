"""What the programs that the station starts have in common."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import app

APP_PARENT = Path(app.__file__).parents[1]  # Their working folder, since `-m app` looks there first.

# As `creationflags`: no Ctrl-C from the station's console, and no window.
if sys.platform == "win32":
    APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    APART_ON_WINDOWS = 0


def stop_at_end_of_input(stop: threading.Event) -> None:
    """The input closes when the program that started this one lets go, or dies.

    It is read through a copy. On Windows, a read that waits on the standard input itself blocks the loading of
    NumPy's and SciPy's libraries, and the start of any child.
    """
    copy = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        while os.read(copy, 1024):
            pass
        stop.set()

    threading.Thread(target=watch, name="end of input", daemon=True).start()
