"""From a scene's name and a seed to the scene."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from numpy.random import Generator

from app.errors import BadInput
from app.sim.scenes import corridors, outdoor_places
from app.sim.scenes.scene import Scene
from app.sim.scenes.staging import BUILT_IN, built_in_ahead, model_ahead, model_as_place
from app.sim.scenes.village import village
from app.sim.unit import random_stream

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
AREAS = {"village": village}  # To survey.
SCENE_NAMES = (*BUILT_IN, *PLACES, *AREAS)
_SLOPE_RAD = math.radians(5)
_LONG_GRASS_M = 0.3


def build_scene(name: str, seed: int, sloping: bool = False, long_grass: bool = False) -> Scene:
    """`name` is a built-in scene or a GLB file. The drone stands at the origin and faces along x."""
    return (_build_once if name in SCENE_NAMES else _build)(name, seed, sloping, long_grass)  # A file may change.


def _build(name: str, seed: int, sloping: bool, long_grass: bool) -> Scene:
    scene = _on_level_ground(name, seed, random_stream(seed, "scene"))
    if sloping:
        uphill_rad = random_stream(seed, "slope").uniform(0, math.tau)
        scene = scene.on_slope(math.tan(_SLOPE_RAD) * math.cos(uphill_rad), math.tan(_SLOPE_RAD) * math.sin(uphill_rad))
    return replace(scene, grass_m=_LONG_GRASS_M) if long_grass else scene


_build_once = lru_cache(maxsize=8)(_build)


def _on_level_ground(name: str, seed: int, rng: Generator) -> Scene:
    if lay_out := (PLACES | AREAS).get(name):
        return lay_out(seed, rng)
    if name in BUILT_IN:
        return built_in_ahead(name, seed, rng)
    path = Path(name).expanduser()
    if not path.is_file():
        raise BadInput(f"There is no scene or file called {name!r}. Use {', '.join(SCENE_NAMES)} or a GLB file's path.")
    from app.sim.scenes.glb import read_model  # trimesh is slow to import, and the built-in scenes do without it.

    parts, pictures, is_place = read_model(path)
    return replace((model_as_place if is_place else model_ahead)(parts, seed, rng), pictures=pictures)
