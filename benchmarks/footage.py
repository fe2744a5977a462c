"""`meshpilot reconstruct` beside COLMAP, on real and filmed sets: `python -m benchmarks.footage [SET ...]`."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import click

from app.formats.mission.camera_file import read_camera
from app.formats.mission.result_files import MESH_FILE, POSES_FILE, read_poses
from app.formats.report.report_file import Report
from benchmarks.colmap import sample_video
from benchmarks.films import Film
from benchmarks.measures import SurfaceScore, depth_error, fit_poses, read_triangles, score_surface, score_trajectory
from benchmarks.running import FOLDER, ROOT, Cost, cell, reconstruct, run_module, table_head, table_row

_PHOTO_SETS = ("temple_ring", "strecha_fountain", "fox_arc", "dtu_scan118", "tum_cabinet_orbit", "crazyflie_hallway")
_VIDEO_SETS = ("seven_scenes", "kitti_short")
_BUILT_SCENES = ("shed", "plain-shed")
_GLB_SCENES = ("dumpster", "fountain", "gazebo", "pickup", "house_1")
SETS = (*_PHOTO_SETS, *_VIDEO_SETS, *_BUILT_SCENES, *_GLB_SCENES)
_FEWEST_TO_FIT = 3


@dataclass(frozen=True)
class Placing:
    placed: int
    offered: int
    error: float | None
    cost: Cost

    def cells(self) -> list[str]:
        cost = self.cost
        return [
            f"{self.placed} of {self.offered}",
            cell(self.error, ".3%"),
            f"{cost.seconds:.0f}",
            f"{cost.peak_gb:.1f}",
        ]


@dataclass(frozen=True)
class Outcome:
    name: str
    report: Report
    ours: Placing
    colmap: Placing | None
    surface: SurfaceScore | None
    depth_error: float | None

    @property
    def time_ratio(self) -> float | None:
        return self.ours.cost.seconds / self.colmap.cost.seconds if self.colmap else None


def measure(name: str, folder: Path, film: Film | None, work: Path, with_camera: bool, with_colmap: bool) -> Outcome:
    source = folder / "images" if name in _PHOTO_SETS else folder / "video.mp4"
    camera_file, out_dir = folder / "camera.json", work / name
    report, cost = reconstruct(source, out_dir, *(("--camera", camera_file) if with_camera else ()))
    ours = _placing(out_dir, folder, report.frames, cost)
    colmap = None
    if with_colmap:
        pictures, colmap_dir = source if source.is_dir() else work / f"{name}.frames", work / f"{name}.colmap"
        if not source.is_dir():
            sample_video(source, pictures)
        cost = run_module("benchmarks.colmap", pictures, colmap_dir, *[camera_file] * with_camera)
        colmap = _placing(colmap_dir, folder, len(list(pictures.iterdir())), cost)
    surface = depth = None
    if ours.error is not None:
        placed = read_poses(out_dir / POSES_FILE)
        true_from_placed = fit_poses(placed, read_poses(folder / "truth" / POSES_FILE))
        triangles_m = true_from_placed.apply(read_triangles(out_dir / MESH_FILE))
        surface = score_surface(triangles_m, film.scene()) if film else None
        if (folder / "truth" / "depth").is_dir():
            poses = {name: true_from_placed.move(pose) for name, pose in placed.items()}
            depth = depth_error(triangles_m, poses, read_camera(camera_file), folder / "truth" / "depth")
    return Outcome(name, report, ours, colmap, surface, depth)


def _placing(out_dir: Path, folder: Path, offered: int, cost: Cost) -> Placing:
    placed = read_poses(out_dir / POSES_FILE) if (out_dir / POSES_FILE).exists() else {}
    true = read_poses(folder / "truth" / POSES_FILE)
    error = score_trajectory(placed, true).error if len(placed) >= _FEWEST_TO_FIT else None
    return Placing(len(placed), offered, error, cost)


def _cameras_row(outcome: Outcome) -> str:
    peer = outcome.colmap.cells() if outcome.colmap else ["-"] * 4
    return table_row(f"`{outcome.name}`", *outcome.ours.cells(), *peer, cell(outcome.time_ratio, ".2f"))


def _surface_row(outcome: Outcome) -> str:
    score = outcome.surface
    shares = [cell(getattr(score, name, None), ".3f") for name in ("precision", "recall", "f_score")]
    stages = ", ".join(
        f"{stage.lower()} {seconds:.0f}" for stage, seconds in outcome.report.seconds.items() if seconds >= 0.5
    )
    errors = cell(score.invented if score else None, ".1%"), cell(outcome.depth_error, ".1%")
    return table_row(f"`{outcome.name}`", *shares, *errors, stages)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SETS), metavar="[SET]...")
@click.option("--data", type=FOLDER, default=ROOT.parent / "shared" / "data", help="Where the real sets are.")
@click.option("--films", type=FOLDER, default=ROOT / "build" / "films", help="Where the films are kept between runs.")
@click.option("--keep", type=FOLDER, help="A new folder for the results.")
@click.option("--camera/--no-camera", default=True, help="Give each set's camera.json, or self-calibrate.")
@click.option("--colmap/--no-colmap", default=True, help="Run the peer too.")
def main(names: tuple[str, ...], data: Path, films: Path, keep: Path | None, camera: bool, colmap: bool) -> None:
    """Prints two Markdown tables: cameras and cost, then surfaces and stages."""
    figures = "Placed | Error | Seconds | Peak GB"
    click.echo(table_head(f"Set | {figures} | COLMAP: {figures} | Time ratio"))
    outcomes = []
    with TemporaryDirectory(prefix="meshpilot-") as scratch:
        for name in names or SETS:
            needed = data / "scenes" / f"{name}.glb" if name in _GLB_SCENES else data / name
            if name not in _BUILT_SCENES and not needed.exists():
                click.echo(f"Skipped {name}: {needed} is not there.", err=True)
                continue
            film = Film(name) if name in _BUILT_SCENES else Film(str(needed)) if name in _GLB_SCENES else None
            folder = film.make(films / name) if film else needed
            outcomes.append(measure(name, folder, film, keep or Path(scratch), camera, colmap))
            click.echo(_cameras_row(outcomes[-1]))
    click.echo("\n" + table_head("Set | Precision | Recall | F-score | Invented | Depth error | Seconds by stage"))
    click.echo("\n".join(map(_surface_row, outcomes)) + "\n")
    for kind, are_photos in (("video", False), ("photos", True)):
        if ratios := [
            each.time_ratio for each in outcomes if each.time_ratio and (each.name in _PHOTO_SETS) == are_photos
        ]:
            click.echo(f"Time against COLMAP, geometric mean for {kind}: {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
