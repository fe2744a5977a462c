"""The true shortest way to a goal, which flown paths are measured against.

python -m benchmarks.shortest SCENE [--seed N] prints it for each of the scene's goals.
"""

import math

import click
import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from app.messages import Vector3
from app.sim.scenes.catalogue import PLACES, build_scene
from app.sim.scenes.scene import Scene
from app.sim.scenes.section import section_m

_FARTHEST_ASIDE_M = 20.0
_SMOOTHED_M = 0.02


def shortest_m(scene: Scene, goal_m: Vector3, clearance_m: float = 0.3) -> float:
    """From over the take-off point, level at the goal's height and at any angle. Infinite if there is no way."""
    ends_m = np.array([(0.0, 0.0), goal_m[:2]])
    lines_m = shapely.linestrings(section_m(scene.obstacle_triangles_m, goal_m[2]))
    barred_m = shapely.union_all(shapely.buffer(lines_m, clearance_m, quad_segs=3))
    within_m = shapely.LineString(ends_m).buffer(_FARTHEST_ASIDE_M, quad_segs=2)
    pieces_m = shapely.get_parts(within_m.difference(barred_m).simplify(_SMOOTHED_M))
    free_m = next((piece_m for piece_m in pieces_m if shapely.contains_xy(piece_m, *ends_m.T).all()), None)
    if free_m is None:
        return math.inf
    corners_m = np.concatenate([ends_m, *map(_jutting_m, shapely.get_rings(shapely.orient_polygons(free_m)))])
    first, second = np.triu_indices(len(corners_m), 1)
    shapely.prepare(slack_m := free_m.buffer(1e-4, join_style="mitre"))
    sees = shapely.covers(slack_m, shapely.linestrings(np.stack([corners_m[first], corners_m[second]], axis=1)))
    lengths_m = np.zeros((len(corners_m),) * 2)
    lengths_m[first, second] = sees * np.linalg.norm(corners_m[first] - corners_m[second], axis=1)
    return float(dijkstra(lengths_m, directed=False, indices=0)[1]) if ends_m[1].any() else 0.0


def _jutting_m(ring_m: shapely.LinearRing) -> np.ndarray:
    """A taut way bends only at these corners. Free space is on the ring's left."""
    corners_m = shapely.get_coordinates(ring_m)
    edges = np.diff(corners_m @ (1, 1j))
    return corners_m[:-1][(edges * np.roll(edges, 1).conj()).imag < 0]


@click.command(help=__doc__)
@click.argument("name", metavar="SCENE", type=click.Choice(list(PLACES)))
@click.option("--seed", default=0)
def main(name: str, seed: int) -> None:
    scene = build_scene(name, seed)
    for goal_m in scene.goals_m:
        click.echo(f"{goal_m}: {shortest_m(scene, goal_m):.1f} m")


if __name__ == "__main__":
    main()
