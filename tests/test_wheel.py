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

FILL_CACHES = """
from app.cli.main import meshpilot
meshpilot.get_command(None, "marker")
import app.formats.sheets.dxf, app.mapping.space.grid_kernels
"""


def test_the_wheel_carries_all_that_it_reads_and_writes_only_in_the_data_folder(tmp_path):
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

    home, data_dir = tmp_path / "home", tmp_path / "data"
    home.mkdir()
    fresh = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "NUMBA_", "MPL"))}
    fresh |= {"HOME": str(home), "MESHPILOT_DATA_DIR": str(data_dir), "PYTHONDONTWRITEBYTECODE": "1"}
    before = set(site.rglob("*"))
    subprocess.run([sys.executable, "-c", FILL_CACHES], cwd=site, env=fresh, check=True)
    assert {"ezdxf", "matplotlib", "numba"} <= {path.parts[-2] for path in data_dir.glob("cache/*/*")}
    assert not list(home.iterdir()) and set(site.rglob("*")) == before
