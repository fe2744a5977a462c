"""Outdoor places to fly through: two for one camera, and those of the four-camera paper."""

import math

from numpy.random import Generator

from app.sim.scenes import targets
from app.sim.scenes.buildings import AHEAD, BEHIND, LEFT, RIGHT, block, free_wall, house, shelter
from app.sim.scenes.clutter import hedge, surroundings, tree
from app.sim.scenes.scene import Scene, outline_of, placed
from app.sim.scenes.site import Site, any_sun

_ACROSS = math.pi / 2
_ASKEW_RAD = math.radians(6)
_U_HEIGHT_M = 4.0  # The paper's is 5 m, which the default ceiling would leave too little room over.


def yard(seed: int, rng: Generator) -> Scene:
    """A barn in the straight way, and behind it a wall that closes one of the two ways round."""
    site, side = Site(seed, rng, shift_m=0.5, askew_rad=_ASKEW_RAD), 1 if seed % 2 == 0 else -1
    site.build(house(rng, 5.5, 4.0, 4.2), 7.5, 0.0, _ACROSS)
    site.build(free_wall(rng, 11.0, 2.4), 14.5, -4.5 * side, _ACROSS)
    site.build(block(rng, 5.0, 3.0, 2.7), 7.0, -9.0 * side)
    site.build(house(rng, 4.0, 3.0, 3.2), 18.5, 6.8 * side)
    site.build(house(rng, 8.0, 5.0, 5.5), 27.5, -2.0 * side, _ACROSS)
    for x_m, y_m in ((2.0, 7.5), (12.5, 7.8), (19.0, -6.0)):
        site.plant(tree(rng), x_m, y_m * side)
    return site.scene((20.0, 0.0, 1.2))


def far_shed(seed: int, rng: Generator) -> Scene:
    """For a scan that must first find its way to the target."""
    site, side = Site(seed, rng, shift_m=0.4, askew_rad=_ASKEW_RAD), 1 if seed % 2 == 0 else -1
    site.build(house(rng, 5.0, 3.5, 4.0), 7.0, 0.5 * side, _ACROSS)
    site.plant(hedge(rng, 7.0, 2.2), 13.5, -2.0 * side, _ACROSS)
    target, obstacles = placed(targets.shed(), 22.0, 0.0, rng.uniform(0, math.tau)), site.built + site.loose
    return Scene(seed, target, obstacles + surroundings(outline_of(target + obstacles), [], rng), any_sun(rng))


def two_exit_shelter(seed: int, rng: Generator) -> Scene:
    site = Site(seed, rng, shift_m=0.3, askew_rad=_ASKEW_RAD)
    site.build(shelter(rng, (6.0, 6.0, 5.0), (BEHIND, RIGHT)), 0.0, 0.0, hollow=True)
    return site.scene((7.0, 0.0, 4.5), (0.0, 7.0, 4.5))


def u_buildings(seed: int, rng: Generator) -> Scene:
    """Three round the drone, too close together to pass between, and three lower ones beyond the goal."""
    site = Site(seed, rng, shift_m=0.15)
    site.build(block(rng, 3.5, 14.0, rng.uniform(3.7, 4.2)), 5.4, 0.0)
    for side in (-1, 1):
        site.build(block(rng, 7.0, 3.5, rng.uniform(3.7, 4.2)), 0.1, 5.4 * side)
    for y_m in (-5.0, 0.0, 5.0):
        site.build(house(rng, 3.8, 3.0, rng.uniform(2.5, 3.0)), 17.0, y_m, _ACROSS)
    return site.scene((11.5, 0.0, 1.2))


def small_roofed_u(seed: int, rng: Generator) -> Scene:
    return _roofed_u(seed, rng, side_m=6.0, back_wall_m=3.0)


def large_roofed_u(seed: int, rng: Generator) -> Scene:
    return _roofed_u(seed, rng, side_m=9.0, back_wall_m=4.0)


def open_field(seed: int, rng: Generator) -> Scene:
    site = Site(seed, rng, shift_m=1.0, askew_rad=math.pi)
    site.build(house(rng, 4.0, 3.0, 3.0), 10.0, 12.0)
    site.plant(tree(rng), 6.0, -11.0)
    return site.scene((16.0, 0.0, 2.0))


def _roofed_u(seed: int, rng: Generator, side_m: float, back_wall_m: float) -> Scene:
    """The drone starts inside and faces the closed end, behind which the goal lies."""
    site = Site(seed, rng, shift_m=0.3, askew_rad=_ASKEW_RAD)
    building = shelter(rng, (side_m, side_m, _U_HEIGHT_M), (RIGHT, AHEAD, LEFT))
    site.build(building, back_wall_m - side_m / 2, 0.0, hollow=True)
    return site.scene((back_wall_m + 5.0, 0.0, 1.2))
