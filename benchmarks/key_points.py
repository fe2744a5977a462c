"""Key points in the maze against its true junctions: `python -m benchmarks.key_points`."""

import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import shapely

from app.depth.single import SingleImageDepth
from app.geometry.arrays import Floats
from app.geometry.pose import Pose, camera_yaw_rad, wrap_rad
from app.messages import Junction, KeyPoint
from app.planning.corridors.key_points import KeyPointFinder
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import Scene
from benchmarks.key_point_ways import CAMERA, Picture, corridor_way, open_way, pictures
from benchmarks.running import table_head, table_row

TARGET_SHARE = 0.9
_SAME_PLACE_M = 1.5
_SAME_YAW_RAD = math.radians(20)
_DUE_M = (3.0, 6.5)  # Nearer, a junction's sides have left a picture of 55 degrees.
_IN_VIEW_RAD = math.radians(27)
_PASSED_M = 2.0


@dataclass(frozen=True)
class Score:
    right: int = 0
    total: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.right + other.right, self.total + other.total)

    def __str__(self) -> str:
        return f"{self.right} of {self.total} ({100 * self.right / self.total:.0f} %)" if self.total else "-"


def score_points(points: Sequence[KeyPoint], scene: Scene, flown_m: Floats) -> Score:
    """Of the true junctions that were passed or found, plus every false or doubled one. All in the scene's frame.

    One is right if its kind, its place and all its openings are.
    """
    unmatched, right, missed = [point for point in points if point.kind is not Junction.STRAIGHT], 0, 0
    for junction in scene.junctions:
        nearest = min(unmatched, key=lambda point: math.dist(point.place_m, junction.place_m), default=None)
        if nearest and math.dist(nearest.place_m, junction.place_m) < _SAME_PLACE_M:
            unmatched.remove(nearest)
            is_right = _is_same(nearest, junction) and _has_same_openings(nearest, junction)
            right, missed = right + is_right, missed + (not is_right)
        elif math.dist(flown_m[0, :2], junction.place_m) > _DUE_M[0]:  # No camera sees the one that it starts in.
            missed += bool(np.linalg.norm(flown_m[:, :2] - junction.place_m, axis=1).min() < _PASSED_M)
    return Score(right, right + missed + len(unmatched))


def score_picture(shown: KeyPoint | None, scene: Scene, pose: Pose) -> tuple[Junction, bool] | None:
    """What the picture truly shows, and whether the verdict is right.

    A junction 3 to 6.5 m ahead must be named. A nearer or further one may be. None is a picture from in or just before
    a junction, or of a dead end, that got no verdict: it shows no corridor to judge.
    """
    eye_m, yaw_rad = pose.translation[:2], camera_yaw_rad(pose)
    in_view = [each for each in scene.junctions if _is_in_view(each, scene, eye_m, yaw_rad)]
    if named := next((each for each in in_view if shown and _is_same(shown, each)), None):
        return named.kind, True
    if due := next((each for each in in_view if _DUE_M[0] <= math.dist(each.place_m, eye_m) <= _DUE_M[1]), None):
        return due.kind, False
    if shown is not None:
        return Junction.STRAIGHT, shown.kind is Junction.STRAIGHT
    too_near = any(math.dist(each.place_m, eye_m) < _DUE_M[0] for each in scene.junctions)
    ahead_m = eye_m + (_DUE_M[0] + _SAME_PLACE_M) * np.array([math.cos(yaw_rad), math.sin(yaw_rad)])
    return None if too_near or not _is_open(scene, eye_m, ahead_m) else (Junction.STRAIGHT, False)


def _is_same(point: KeyPoint, junction: KeyPoint) -> bool:
    return point.kind is junction.kind and math.dist(point.place_m, junction.place_m) < _SAME_PLACE_M


def _has_same_openings(point: KeyPoint, junction: KeyPoint) -> bool:
    return len(point.openings_rad) == len(junction.openings_rad) and all(
        any(abs(wrap_rad(found - true)) < _SAME_YAW_RAD for found in point.openings_rad)
        for true in junction.openings_rad
    )


def _is_in_view(junction: KeyPoint, scene: Scene, eye_m: Floats, yaw_rad: float) -> bool:
    x_m, y_m = junction.place_m - eye_m
    return abs(wrap_rad(math.atan2(y_m, x_m) - yaw_rad)) < _IN_VIEW_RAD and _is_open(scene, eye_m, junction.place_m)


def _is_open(scene: Scene, start_m: Floats, end_m: Floats | tuple[float, float]) -> bool:
    return bool(shapely.contains(scene.open_m, shapely.LineString([start_m, end_m])))


def judge(scene: Scene, shots: Sequence[Picture], depths_m: Sequence[Floats | None]) -> tuple[dict[str, Score], float]:
    """The scores by name, and the seconds for each picture. "Judged" counts those that `score_picture` does."""
    finder, spent_s = KeyPointFinder(), 0.0
    scores: dict[str, Score] = defaultdict(Score)
    for shot, depth_m in zip(shots, depths_m, strict=True):
        started_s = time.process_time()
        finder.add(CAMERA, shot.mission_from_camera, np.zeros((3, 4)) if depth_m is None else depth_m)
        spent_s += time.process_time() - started_s
        verdict = score_picture(finder.shown, scene, shot.mission_from_camera)
        scores["judged"] += Score(verdict is not None, 1)
        for name in ("pictures", verdict[0]) if verdict else ():
            scores[name] += Score(bool(verdict and verdict[1]), 1)
    scores["map"] = score_points(
        finder.points, scene, np.array([each.mission_from_camera.translation for each in shots])
    )
    return scores, spent_s / len(shots)


@click.command()
@click.option("--seeds", type=click.IntRange(min=1), default=4, show_default=True)
@click.option("--weights", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Of the depth network.")
def main(seeds: int, weights: Path | None) -> None:
    """Prints a Markdown table, and fails if the network's depth gets under 90 % of pictures or junctions right."""
    network, times_s = SingleImageDepth(weights), []
    totals: dict[str, dict[str, Score]] = defaultdict(lambda: defaultdict(Score))
    in_yard: Counter[str] = Counter()
    for seed in range(1, seeds + 1):
        for scene, way in ((build_scene("maze", seed), corridor_way), (build_scene("yard", seed), open_way)):
            shots = list(pictures(scene, way(scene)))
            guessed_m = [network.dense(shot.image, shot.pixels, shot.measured_m) for shot in shots]
            true_m: list[Floats | None] = [shot.depth_m for shot in shots]
            for source, depths_m in {"Network": guessed_m, "True": true_m}.items():
                scores, time_s = judge(scene, shots, depths_m)
                times_s.append(time_s)
                in_yard[source] += 0 if scene.junctions else scores["map"].total
                for name, score in scores.items() if scene.junctions else ():
                    totals[source][name] += score
    click.echo(
        table_head("Depth | Junctions on the map | Pictures | Straight | Turn | Crossroad | Judged | In the yard")
    )
    for source, scores in totals.items():
        cells = (str(scores[name]) for name in ("map", "pictures", *Junction, "judged"))
        click.echo(table_row(source, *cells, f"{in_yard[source]} junctions"))
    click.echo(f"A picture takes {1000 * np.mean(times_s):.1f} ms.")
    judged = totals["Network"]["map"], totals["Network"]["pictures"]
    if any(score.right < TARGET_SHARE * score.total for score in judged):
        sys.exit(f"Under {TARGET_SHARE:.0%} are right.")


if __name__ == "__main__":
    main()
