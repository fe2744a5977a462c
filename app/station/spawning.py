"""What the programs that the station starts have in common."""

import subprocess
import sys
from pathlib import Path

import app

APP_PARENT = Path(app.__file__).parents[1]  # Their working folder, since `-m app` looks there first.

# As `creationflags`: no Ctrl-C from the station's console, and no window.
if sys.platform == "win32":
    APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    APART_ON_WINDOWS = 0
