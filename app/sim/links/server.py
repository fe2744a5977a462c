"""Simulated drones on loopback UDP, in real time."""

import socket
import time
from contextlib import ExitStack, closing
from multiprocessing.connection import wait
from threading import Event

from app.sim.links.darkroom import Darkroom
from app.sim.links.outlets import Outlet, Ports, TelloOutlet, choose_ports
from app.sim.tello.drone import SimulatedTello
from app.sim.world import World


class Server:
    def __init__(self, world: World, ports: Ports, rtsp: bool = False) -> None:
        self._world = world
        self._outlets: list[Outlet] = []
        with ExitStack() as opened:
            for drone, its_ports in zip(world.drones, choose_ports(ports, len(world.drones)), strict=True):
                if isinstance(drone, SimulatedTello):
                    outlet: Outlet = TelloOutlet(drone, its_ports)
                else:
                    from app.sim.mavlink.outlet import MavlinkOutlet

                    outlet = MavlinkOutlet(drone, its_ports, rtsp)
                self._outlets.append(opened.enter_context(closing(outlet)))
            self._darkroom = opened.enter_context(closing(Darkroom(world.scene, world.cameras)))
            self._opened = opened.pop_all()

    @property
    def urls(self) -> list[str]:
        return [outlet.url for outlet in self._outlets]

    def run(self, stop: Event) -> None:
        """Switches the drones on, and serves until told to stop."""
        world, power_on_s = self._world, time.monotonic()
        sockets: list[socket.socket] = [outlet.socket for outlet in self._outlets]
        for drone in world.drones:
            drone.truth.power_on_s = power_on_s
        while not stop.is_set():
            now_s = time.monotonic() - power_on_s
            for outlet, drone in zip(self._outlets, world.drones, strict=True):
                outlet.hear(now_s)
                drone.advance(now_s)
            shots = [shot for index in range(len(world.drones)) for shot in world.take_shots(index)]
            if picture := self._darkroom.exchange(shots, now_s):
                world.drones[picture[0].drone].transmit(*picture, drawn_s=now_s)
            for outlet, drone in zip(self._outlets, world.drones, strict=True):
                for datagram in drone.receive(now_s):
                    outlet.send(datagram)
            next_s = power_on_s + min(drone.next_event_s for drone in world.drones)
            wait([*sockets, self._darkroom.connection], max(next_s - time.monotonic(), 0))

    def close(self) -> None:
        self._opened.close()
