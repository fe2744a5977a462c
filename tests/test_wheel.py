import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOT_SOURCE = shutil.ignore_patterns(".*", "node_modules", "vendor", "dist")

USE_INSTALLED_FILES = """
from app.planning.orbit.policy import load_policy
from app.resources import resource_path
from app.settings import Settings
load_policy(), Settings()
print(resource_path("static"))
"""


def test_the_wheel_carries_all_that_the_package_reads(tmp_path):
    source, site = shutil.copytree(ROOT, tmp_path / "source", ignore=NOT_SOURCE), tmp_path / "site"
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, env=os.environ | {"npm_config_prefer_offline": "true"})
    (path,) = tmp_path.glob("meshpilot-*-py3-none-any.whl")
    with zipfile.ZipFile(path) as wheel:
        names = set(wheel.namelist())
        wheel.extractall(site)

    for folder in ("static", "templates", "models", "migrations"):
        files = [file for file in (source / folder).rglob("*") if file.is_file() and file.suffix != ".pyc"]
        assert files
        assert {f"app/{file.relative_to(source).as_posix()}" for file in files} <= names
    assert {"app/config.py", "app/static/vendor/three/three.module.js", "app/static/vendor/three/LICENSE"} <= names
    assert all(name.startswith(("app/", "meshpilot-")) and not name.endswith(".pyc") for name in names)

    found = subprocess.check_output([sys.executable, "-c", USE_INSTALLED_FILES], cwd=site, text=True)
    assert Path(found.strip()).samefile(site / "app" / "static")
