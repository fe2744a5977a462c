"""Runs the Poisson solver in a process of its own, because it can crash or hang."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import trimesh

from app.errors import MeshpilotError
from app.meshing.cloud import Cloud

_DEADLINE_S = 600.0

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
            try:
                worker.communicate(task.getvalue(), _DEADLINE_S)
            except subprocess.TimeoutExpired as error:
                raise PoissonFailed("The Poisson solver hung.") from error
            if worker.returncode or not mesh_file.exists():
                raise PoissonFailed("The Poisson solver crashed.")
            with np.load(mesh_file) as solved:
                return trimesh.Trimesh(solved["vertices"], solved["triangles"], process=False)

        with worker:
            try:
                yield solve
            finally:
                worker.kill()
