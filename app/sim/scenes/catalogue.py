"""From a scene's name and a seed to the scene."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from numpy.random import Generator

from app.errors import BadInput
from app.geometry.arrays import Image
from app.sim.scenes import corridors, houses, neighbours, outdoor_places, targets
from app.sim.scenes.clutter import surroundings
from app.sim.scenes.scene import Part, Scene, outline_of, placed
from app.sim.scenes.site import any_sun
from app.sim.unit import random_stream

_CENTRED = {
    "shed": targets.shed,
    "trailer": targets.trailer,
    "dovecote": targets.dovecote,
    "plain-shed": targets.plain_shed,
}
BUILT_IN = _CENTRED | {  # Targets that stand just ahead.
    "l-house": houses.l_house,
    "u-house": houses.u_house,
    "tower": houses.tower,
    "orchard": houses.hut,
    "lean-to": houses.lean_to,
}
PLACES = {  # To fly through.
    "maze": corridors.maze,
    "l-corridor": corridors.l_corridor,
    "yard": outdoor_places.yard,
    "far-shed": outdoor_places.far_shed,
    "shelter": outdoor_places.two_exit_shelter,
    "u-buildings": outdoor_places.u_buildings,
    "roofed-u-small": outdoor_places.small_roofed_u,
    "roofed-u-large": outdoor_places.large_roofed_u,
    "open-field": outdoor_places.open_field,
}
SCENE_NAMES = (*BUILT_IN, *PLACES)
_CENTRE_AHEAD_M = 6.0
_NEAR_SIDE_M, _NEAR_SIDE_OF_MODEL_M = 4.0, 4.5
_WALL_ASKEW_RAD = math.radians(12)
_SLOPE_RAD = math.radians(5)
_LONG_GRASS_M = 0.3


def build_scene(name: str, seed: int, sloping: bool = False, long_grass: bool = False) -> Scene:
    """`name` is a built-in scene or a GLB file. The drone stands at the origin and faces the target, along x."""
    return (_build_once if name in SCENE_NAMES else _build)(name, seed, sloping, long_grass)  # A file may change.


def _build(name: str, seed: int, sloping: bool, long_grass: bool) -> Scene:
    rng = random_stream(seed, "scene")
    scene = PLACES[name](seed, rng) if name in PLACES else _target_ahead(name, seed, rng)
    if sloping:
        uphill_rad = random_stream(seed, "slope").uniform(0, math.tau)
        scene = scene.on_slope(math.tan(_SLOPE_RAD) * math.cos(uphill_rad), math.tan(_SLOPE_RAD) * math.sin(uphill_rad))
    return replace(scene, grass_m=_LONG_GRASS_M) if long_grass else scene


_build_once = lru_cache(maxsize=8)(_build)


def _target_ahead(name: str, seed: int, rng: Generator) -> Scene:
    parts, pictures = (BUILT_IN[name](), {}) if name in BUILT_IN else _read_model(name)
    yaw_rad = rng.uniform(-_WALL_ASKEW_RAD, _WALL_ASKEW_RAD) if name == "lean-to" else rng.uniform(0, math.tau)
    ahead_m = _ahead_m(name, near_side_m=outline_of(placed(parts, 0.0, 0.0, yaw_rad)).bounds[0])
    target = placed(parts, ahead_m, 0.0, yaw_rad)
    towards_sun = any_sun(rng)
    obstacles = neighbours.on_the_ring(outline_of(target), rng) if name == "orchard" else []
    obstacles += [placed(neighbours.garden_wall(), ahead_m, 0.0, yaw_rad)] if name == "lean-to" else []
    return Scene(seed, target, surroundings(outline_of(target), obstacles, rng), towards_sun, pictures)


def _ahead_m(name: str, near_side_m: float) -> float:
    if name in BUILT_IN:
        return _CENTRE_AHEAD_M if name in _CENTRED else _NEAR_SIDE_M - near_side_m
    return max(_CENTRE_AHEAD_M, _NEAR_SIDE_OF_MODEL_M - near_side_m)


def _read_model(name: str) -> tuple[list[Part], dict[str, Image]]:
    path = Path(name).expanduser()
    if not path.is_file():
        raise BadInput(f"There is no scene or file called {name!r}. Use {', '.join(SCENE_NAMES)} or a GLB file's path.")
    from app.sim.scenes.glb import read_target  # trimesh is slow to import, and the built-in scenes do without it.

    return read_target(path)
