"""Runs the Poisson solver in a process of its own, because it can crash or hang."""

import io
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import trimesh

from app.errors import MeshpilotError
from app.meshing.cloud import Cloud

_DEADLINE_S = 600.0
_WAITS = 100

Solver = Callable[[Cloud, float], trimesh.Trimesh]


class PoissonFailed(MeshpilotError):
    pass


@contextmanager
def poisson_solver() -> Iterator[Solver]:
    """Solves one cloud at a cell size. The process starts at once, and loads its libraries while the cloud is made."""
    with tempfile.TemporaryDirectory(prefix="meshpilot-") as folder:
        mesh_file = Path(folder, "mesh.npz")
        command = [sys.executable, "-m", "app.meshing.poisson_worker", str(mesh_file)]
        quiet = subprocess.DEVNULL
        worker = subprocess.Popen(
            command, cwd=Path(__file__).parents[2], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
        )

        def solve(cloud: Cloud, cell: float) -> trimesh.Trimesh:
            task = io.BytesIO()
            np.savez(task, points=cloud.points, normals=cloud.normals, cell=cell)
            solving = threading.Thread(target=worker.communicate, args=(task.getvalue(),), daemon=True)
            solving.start()
            for _ in range(_WAITS):  # Many short ones, so that a job suspended for a flight loses only one.
                solving.join(_DEADLINE_S / _WAITS)
            if solving.is_alive():
                raise PoissonFailed("The Poisson solver hung.")
            if worker.returncode or not mesh_file.exists():
                raise PoissonFailed("The Poisson solver crashed.")
            with np.load(mesh_file) as solved:
                return trimesh.Trimesh(solved["vertices"], solved["triangles"], process=False)

        with worker:
            try:
                yield solve
            finally:
                worker.kill()
