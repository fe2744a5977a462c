"""From a scene's name and a seed to the scene."""

import math
from pathlib import Path

import numpy as np

from app.errors import BadInput
from app.geometry.arrays import Image
from app.sim.scenes import targets
from app.sim.scenes.clutter import surroundings
from app.sim.scenes.scene import Part, Scene, outline_of, placed
from app.sim.unit import random_stream

BUILT_IN = {
    "shed": targets.shed,
    "trailer": targets.trailer,
    "dovecote": targets.dovecote,
    "plain-shed": targets.plain_shed,
}
_CENTRE_AHEAD_M = 6.0
_NEAR_SIDE_OF_MODEL_M = 4.5


def build_scene(name: str, seed: int) -> Scene:
    """`name` is a built-in scene or a GLB file. The drone stands at the origin and faces the target, along x."""
    rng = random_stream(seed, "scene")
    parts, pictures = (BUILT_IN[name](), {}) if name in BUILT_IN else _read_model(name)
    parts = placed(parts, 0.0, 0.0, rng.uniform(0, math.tau))
    least_ahead_m = 0.0 if name in BUILT_IN else _NEAR_SIDE_OF_MODEL_M - outline_of(parts).bounds[0]
    target = placed(parts, max(_CENTRE_AHEAD_M, least_ahead_m), 0.0)
    bearing_rad, rise_rad = rng.uniform(0, math.tau), math.radians(rng.uniform(38, 58))
    towards_sun = np.array([math.cos(bearing_rad), math.sin(bearing_rad), math.tan(rise_rad)]) * math.cos(rise_rad)
    return Scene(seed, target, surroundings(outline_of(target), rng), towards_sun, pictures)


def _read_model(name: str) -> tuple[list[Part], dict[str, Image]]:
    path = Path(name).expanduser()
    if not path.is_file():
        raise BadInput(f"There is no scene or file called {name!r}. Use {', '.join(BUILT_IN)} or a GLB file's path.")
    from app.sim.scenes.glb import read_target  # trimesh is slow to import, and the built-in scenes do without it.

    return read_target(path)
