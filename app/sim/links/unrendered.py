"""The simulated Tello as an in-memory link whose pictures are empty, and so cost nothing to make."""

from app.sim.links.stepped import SteppedDrone, SteppedWorld
from app.sim.links.streams import Pictures
from app.sim.options import DEFAULT_OPTIONS, SimOptions


class UnrenderedTello(SteppedDrone):
    def __init__(self, scene: str, seed: int, options: SimOptions = DEFAULT_OPTIONS) -> None:
        super().__init__(SteppedWorld(scene, seed, [options], Pictures.EMPTY))
