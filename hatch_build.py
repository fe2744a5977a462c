"""Builds the browser libraries, and puts what sits beside the package in a checkout inside it in the wheel."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_RESOURCES = ("static", "templates", "models", "migrations", "config.py")  # app/resources.py finds them.


class ResourcesHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit("The wheel carries browser libraries from npm. Install Node.js 18 or newer, with npm.")
        subprocess.run([npm, "ci", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=self.root, check=True)
        subprocess.run([npm, "run", "build"], cwd=self.root, check=True)
        for name in _RESOURCES:
            build_data["force_include"][str(Path(self.root, name))] = f"app/{name}"
