"""Simulated drones as in-memory links. The same commands at the same times give the same datagrams."""

from collections.abc import Sequence

from app.drones.interface import Datagram
from app.drones.simulated import default_model
from app.sim.links.streams import Pictures, Studio
from app.sim.options import DEFAULT_OPTIONS, Model, SimOptions
from app.sim.world import World


class SteppedWorld(World):
    """Its clock is its links' callers'."""

    def __init__(self, scene: str, seed: int, fleet: Sequence[SimOptions], pictures: Pictures) -> None:
        super().__init__(scene, seed, fleet)
        self._studio, self._is_drawn = Studio(self.scene, self.cameras, pictures), pictures is Pictures.DRAWN
        self._linked = set(range(len(fleet)))

    def receive(self, index: int, now_s: float) -> list[Datagram]:
        """A drone that has left the ground flies on, whether or not anyone still listens to it."""
        asked = self.drones[index]
        for drone in self.drones:
            if drone is asked or drone.truth.takeoff_s is not None:
                drone.advance(now_s)
            if drone.truth.drone not in self._linked:
                drone.take_shots()
        for shot in self.take_shots(index) if self._is_drawn else asked.take_shots():
            if units := self._studio.develop(shot):
                asked.transmit(shot, units)
        return asked.receive(now_s)

    def unlink(self, index: int) -> None:
        if self._linked == {index}:
            self._studio.close()
        self._linked.discard(index)


class SteppedDrone:
    """A `Link` of either protocol. The drone is switched on at time 0."""

    def __init__(self, world: SteppedWorld, index: int = 0) -> None:
        self._world, self._index = world, index
        self.truth = world.drones[index].truth

    def send(self, data: bytes, now_s: float) -> None:
        self._world.drones[self._index].send(data, now_s)

    def receive(self, now_s: float) -> list[Datagram]:
        return self._world.receive(self._index, now_s)

    def close(self) -> None:
        self._world.unlink(self._index)


class SteppedTello(SteppedDrone):
    """With `video` off it answers `streamon` and sends no pictures at all."""

    def __init__(self, scene: str, seed: int, video: bool = True, options: SimOptions = DEFAULT_OPTIONS) -> None:
        super().__init__(SteppedWorld(scene, seed, [options], Pictures.DRAWN if video else Pictures.NONE))


def stepped_drone(scene: str, seed: int, video: bool = True, options: SimOptions | None = None) -> SteppedDrone:
    """With no options it is the scene's usual model."""
    return stepped_fleet(scene, seed, [options or SimOptions(Model(default_model(scene)))], video)[0]


def stepped_fleet(scene: str, seed: int, options: Sequence[SimOptions], video: bool = True) -> list[SteppedDrone]:
    """With `video` off the pictures are empty, and cost almost nothing. `truth.picture_of` still knows each."""
    world = SteppedWorld(scene, seed, options, Pictures.DRAWN if video else Pictures.EMPTY)
    return [SteppedDrone(world, index) for index in range(len(options))]
