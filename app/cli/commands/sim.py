"""`meshpilot sim`: simulated drones on loopback."""

import os
import signal
import textwrap
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import cv2

from app.cli.options.sim import add_sim_arguments, sim_options
from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.sim.faults.catalogue import FAULT_NAMES
from app.sim.links.outlets import MAVLINK_PORTS, TELLO_PORTS, Ports
from app.sim.links.server import Server
from app.sim.options import DEFAULT_OPTIONS
from app.sim.render.top_view import top_view
from app.sim.scenes.catalogue import SCENE_NAMES, build_scene
from app.sim.world import World
from app.station.simulation.simulator import truth_file_of
from app.station.spawning import stop_at_end_of_input

_PORT = click.IntRange(0, 65535)
_MOST_DRONES = 20
_FILE = click.Path(dir_okay=False, path_type=Path)
_LISTS = "\n\n".join(  # Click leaves the lines of a paragraph that starts with \b as they are.
    "\b\n" + textwrap.fill(f"{title}: {', '.join(names)}", 76, break_on_hyphens=False)
    for title, names in (("Scenes", SCENE_NAMES), ("Faults", FAULT_NAMES))
)


@click.command(context_settings={"show_default": True}, epilog=_LISTS)
@click.argument("scene")
@click.option("--seed", default=0, help="Draws the drone, the target's turn, the clutter and the textures.")
@click.option("--drones", type=click.IntRange(1, _MOST_DRONES), default=1, help="How many, on pads in a row.")
@click.option("--port", type=_PORT, help="For commands: 8889, or 14580 for MAVLink. Any port of 0 is a free one.")
@click.option("--state-port", type=_PORT, help="The client's port for a Tello's state: 8890.")
@click.option("--video-port", type=_PORT, help="The client's port for video: 11111, or 5600 for MAVLink.")
@click.option("--rtsp", is_flag=True, help="Serve a MAVLink drone's video by RTSP, in place of sending RTP.")
@click.option("--fps", type=click.FloatRange(1, 30), default=DEFAULT_OPTIONS.fps, help="Pictures a second.")
@click.option("--rig", is_flag=True, help="Give it four cameras, two LiDARs and a position fix, in place of its video.")
@click.option("--failsafe-lands", is_flag=True, help="A MAVLink drone lands, and does not return, on losing its link.")
@add_sim_arguments
@click.option("--origin", metavar="LON,LAT[,HEADING[,ALTITUDE]]", help="Where the scene lies on the Earth.")
@click.option("--flight", type=click.IntRange(0), default=0, help="From 1 on: a full battery, and put back by hand.")
@click.option("--truth", type=_FILE, help="At exit, write what really happened.")
@click.option("--until-eof", is_flag=True, help="Exit when standard input closes, as it does when a parent dies.")
@click.option("--top-view", "picture", type=_FILE, help="Only write a JPEG of the scene from above, facing up.")
@click.option("--reach", type=click.IntRange(1, 200), default=24, help="Metres from the top view's middle to its edge.")
def command(
    scene: str,
    seed: int,
    drones: int,
    port: int | None,
    state_port: int | None,
    video_port: int | None,
    rtsp: bool,
    flight: int,
    truth: Path | None,
    until_eof: bool,
    picture: Path | None,
    reach: int,
    **arguments: Any,
) -> None:
    """Run simulated drones on loopback, and print a URL for each when they are ready. Ctrl-C ends them.

    SCENE is one of those below, or a GLB file.
    """
    for option, path in (("--truth", truth), ("--top-view", picture)):
        if path is not None and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise BadInput(f"Cannot write in {path.parent}. Give {option} a file in a folder that exists and is yours.")
    if picture is not None:
        _, jpeg = cv2.imencode(".jpg", top_view(build_scene(scene, seed), reach), [cv2.IMWRITE_JPEG_QUALITY, 85])
        write_atomically(picture, jpeg.tobytes())
        return
    fleet = [sim_options(arguments, flight, scene, index) for index in range(drones)]
    if rtsp and not fleet[0].speaks_mavlink:
        raise BadInput("--rtsp is for a MAVLink drone. Add --model ardupilot or --model px4.")
    usual_ports = MAVLINK_PORTS if fleet[0].speaks_mavlink else TELLO_PORTS
    choices = zip((port, state_port, video_port), usual_ports, strict=True)
    ports = Ports(*(usual if given is None else given for given, usual in choices))
    world = World(scene, seed, fleet)
    with closing(Server(world, ports, rtsp)) as server:
        stop = _stop_request(until_eof)
        click.echo("\n".join(server.urls))
        try:
            server.run(stop)
        finally:
            if truth is not None:
                for index, drone in enumerate(world.drones):
                    drone.truth.save(truth_file_of(truth, index))


def _stop_request(at_eof: bool) -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if at_eof:
        stop_at_end_of_input(stop)
    return stop
