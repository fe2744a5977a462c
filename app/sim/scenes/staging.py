"""Sets a target before the drone, with its neighbours and clutter; or a user's place round it."""

import math

from numpy.random import Generator

from app.errors import BadInput
from app.sim.scenes import houses, neighbours, targets
from app.sim.scenes.clutter import surroundings, woods
from app.sim.scenes.scene import STONES_BELOW_M, Part, Scene, outline_of, placed
from app.sim.scenes.site import any_sun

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
_CENTRE_AHEAD_M = 6.0
_NEAR_SIDE_M, _NEAR_SIDE_OF_MODEL_M = 4.0, 4.5
_WALL_ASKEW_RAD = math.radians(12)
_WOODS_M = 110.0  # Beyond the largest model.


def built_in_ahead(name: str, seed: int, rng: Generator) -> Scene:
    parts = BUILT_IN[name]()
    yaw_rad = rng.uniform(-_WALL_ASKEW_RAD, _WALL_ASKEW_RAD) if name == "lean-to" else rng.uniform(0, math.tau)
    ahead_m = _CENTRE_AHEAD_M if name in _CENTRED else _NEAR_SIDE_M - _near_side_m(parts, yaw_rad)
    target, towards_sun = placed(parts, ahead_m, 0.0, yaw_rad), any_sun(rng)
    obstacles = neighbours.on_the_ring(outline_of(target), rng) if name == "orchard" else []
    obstacles += [placed(neighbours.garden_wall(), ahead_m, 0.0, yaw_rad)] if name == "lean-to" else []
    return Scene(seed, target, surroundings(outline_of(target), obstacles, rng), towards_sun)


def model_ahead(parts: list[Part], seed: int, rng: Generator) -> Scene:
    yaw_rad = rng.uniform(0, math.tau)
    ahead_m = max(_CENTRE_AHEAD_M, _NEAR_SIDE_OF_MODEL_M - _near_side_m(parts, yaw_rad))
    target, towards_sun = placed(parts, ahead_m, 0.0, yaw_rad), any_sun(rng)
    return Scene(seed, target, surroundings(outline_of(target), [], rng), towards_sun)


def model_as_place(parts: list[Part], seed: int, rng: Generator) -> Scene:
    """Nothing is added near it. What is as low as a floor counts as ground."""
    built, floors = list[Part](), list[Part]()
    for part in parts:
        is_low = part.corners_m[..., 2].max(axis=1) <= STONES_BELOW_M
        built += [] if is_low.all() else [part.only(~is_low)]
        floors += [part.only(is_low)] if is_low.any() else []
    if not built:
        raise BadInput("Nothing in the model stands higher than its takeoff node. Put that node on the floor.")
    return Scene(seed, built, [*floors, woods(rng, _WOODS_M)], any_sun(rng))


def _near_side_m(parts: list[Part], yaw_rad: float) -> float:
    return outline_of(placed(parts, 0.0, 0.0, yaw_rad)).bounds[0]
