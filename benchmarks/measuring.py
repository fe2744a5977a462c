"""Measurements on scans of the simulated shed, against its true size. Run: python -m benchmarks.measuring FOLDER..."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from app.formats.mission.measurement_file import Kind
from app.formats.mission.result_files import MESH_FILE, POSES_FILE, read_poses
from app.geometry.arrays import Floats
from app.geometry.pose import Similarity
from app.mapping.rays import rays
from app.messages import vector3
from app.missions.review.measuring import measure
from app.sim.scenes.scene import triangles_of
from app.sim.scenes.targets import shed
from app.sim.truth import Truth
from benchmarks.measures import fit_poses, ray_caster, read_triangles, true_poses
from benchmarks.running import table_head, table_row

_FROM_M = 2.0  # How far off the user looks from, square to the surface.
_THROUGH_M = 1.0
_WEST, _EAST, _SOUTH, _NORTH, _UP = (-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, 1)
# What a user would click, in the shed's own frame: a place, and the side that it is seen from.
_TAKEN: dict[str, tuple[Kind, list[tuple[tuple[float, float, float], tuple[int, int, int]]]]] = {
    "Length, wall to wall": ("distance", [((-1.5, -0.6, 1.2), _WEST), ((1.5, -0.6, 1.2), _EAST)]),
    "Width, wall to wall": ("distance", [((0.0, -1.0, 1.2), _SOUTH), ((0.0, 1.0, 1.2), _NORTH)]),
    "Height, ground to roof": ("height", [((0.0, 1.5, 0.0), _UP), ((0.0, 0.1, 2.35), _UP)]),
    "Area on the back wall": (
        "area",
        [((x_m, 1.0, z_m), _NORTH) for x_m, z_m in ((-1.3, 0.3), (1.3, 0.3), (1.3, 1.6), (-1.3, 1.6))],
    ),
    "Volume under the roof": (
        "volume",
        [((x_m, y_m, 0.0), _UP) for x_m, y_m in ((-1.9, -1.4), (1.9, -1.4), (1.9, 1.4), (-1.9, 1.4))],
    ),
}


def rows(folder: Path) -> Iterator[str]:
    """The truth only aims the clicks. They land on the mesh as it is, whose own scale gives the figure."""
    truths = sorted(map(Truth.load, folder.glob("truth*.json")), key=lambda truth: truth.flight)
    scan_dir, true_triangles_m = folder / "scan", truths[-1].scene.triangles_m
    true_from_shed = Similarity.fit(
        triangles_of(shed()).reshape(-1, 3), truths[-1].scene.target_triangles_m.reshape(-1, 3)
    )
    model_from_true = fit_poses(read_poses(scan_dir / POSES_FILE), true_poses(scan_dir, *truths)).inverse()
    true_triangles_m = np.concatenate([true_triangles_m, truths[-1].scene.ground_triangles_m])
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(scan_dir, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("record", "*.jpg"))
        for name, (kind, clicks) in _TAKEN.items():
            places_m, sides = np.array(clicks).transpose(1, 0, 2)
            eyes_m, aims_m = true_from_shed.apply(places_m + _FROM_M * sides), true_from_shed.apply(places_m)
            true_points_m = _hits(true_triangles_m, eyes_m, aims_m)
            true = _true_value(kind, true_points_m, true_triangles_m)
            points = _hits(read_triangles(scan_dir / MESH_FILE), *map(model_from_true.apply, (eyes_m, aims_m)))
            if np.linalg.norm(points - model_from_true.apply(true_points_m), axis=1).max() > _THROUGH_M:
                yield table_row(folder.name, name, "", "a click fell through a hole", "")
                continue
            found = measure(Path(copy), kind, [vector3(point) for point in points])
            figures = (
                f"{true:.3f} {found.unit}",
                f"{found.value:.3f} ± {found.doubt:.3f}",
                f"{found.value / true - 1:+.1%}",
            )
            yield table_row(folder.name, name, *figures)


def _hits(triangles: Floats, eyes: Floats, aims: Floats) -> Floats:
    reaches = ray_caster(triangles).cast_rays(rays(eyes, aims - eyes))["t_hit"].numpy()
    return eyes + np.where(np.isfinite(reaches), reaches, 1.0)[:, None] * (aims - eyes)


def _true_value(kind: Kind, points_m: Floats, triangles_m: Floats) -> float:
    first, second, *_, last = *points_m, points_m[-1]
    if kind in ("distance", "height"):
        return float(np.linalg.norm(second - first) if kind == "distance" else abs(second[2] - first[2]))
    area_m2 = float(np.linalg.norm(np.cross(second - first, last - first)))
    if kind == "area":
        return area_m2
    ground_m = first + np.random.default_rng(0).random((400_000, 2)) @ [second - first, last - first]
    return area_m2 * float(np.mean((_hits(triangles_m, ground_m + 3 * np.array(_UP), ground_m) - ground_m)[:, 2]))


@click.command(help="Each FOLDER is one that `benchmarks.flights --scene shed` left under build/benchmarks/flights.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    click.echo(table_head("Scan | Measurement | True | Measured | Error"))
    for folder in folders:
        click.echo("\n".join(rows(folder)))


if __name__ == "__main__":
    main()
