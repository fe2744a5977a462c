"""`meshpilot sim`: a simulated Tello on loopback."""

import os
import signal
import sys
import textwrap
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import cv2

from app.cli.sim_arguments import add_sim_arguments, sim_options
from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.sim.faults import FAULT_NAMES
from app.sim.options import DEFAULT_OPTIONS
from app.sim.render.top_view import top_view
from app.sim.scenes.catalogue import SCENE_NAMES, build_scene
from app.sim.server import Ports, Server
from app.sim.tello import SimulatedTello

_PORT = click.IntRange(1, 65535)
_FILE = click.Path(dir_okay=False, path_type=Path)
_LISTS = "\n\n".join(  # Click leaves the lines of a paragraph that starts with \b as they are.
    "\b\n" + textwrap.fill(f"{title}: {', '.join(names)}", 76, break_on_hyphens=False)
    for title, names in (("Scenes", SCENE_NAMES), ("Faults", FAULT_NAMES))
)


@click.command(context_settings={"show_default": True}, epilog=_LISTS)
@click.argument("scene")
@click.option("--seed", default=0, help="Draws the drone, the target's turn, the clutter and the textures.")
@click.option("--port", type=click.IntRange(0, 65535), default=Ports.command, help="For commands; 0 takes a free one.")
@click.option("--state-port", type=_PORT, default=Ports.state, help="The client's port for state.")
@click.option("--video-port", type=_PORT, default=Ports.video, help="The client's port for video.")
@click.option("--fps", type=click.IntRange(5, 30), default=DEFAULT_OPTIONS.fps, help="Pictures a second.")
@click.option("--rig", is_flag=True, help="Give it four cameras, two LiDARs and a position fix, in place of its video.")
@add_sim_arguments
@click.option("--flight", type=click.IntRange(0), default=0, help="From 1 on: a full battery, and put back by hand.")
@click.option("--truth", type=_FILE, help="At exit, write what really happened.")
@click.option("--until-eof", is_flag=True, help="Exit when standard input closes, as it does when a parent dies.")
@click.option("--top-view", "picture", type=_FILE, help="Only write a JPEG of the scene from above, facing up.")
@click.option("--reach", type=click.IntRange(1, 200), default=24, help="Metres from the top view's middle to its edge.")
def command(
    scene: str,
    seed: int,
    port: int,
    state_port: int,
    video_port: int,
    flight: int,
    truth: Path | None,
    until_eof: bool,
    picture: Path | None,
    reach: int,
    **arguments: Any,
) -> None:
    """Run a simulated Tello on loopback, and print its URL when it is ready. Ctrl-C ends it.

    SCENE is one of those below, or a GLB file.
    """
    for option, path in (("--truth", truth), ("--top-view", picture)):
        if path is not None and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise BadInput(f"Cannot write in {path.parent}. Give {option} a file in a folder that exists and is yours.")
    if picture is not None:
        _, jpeg = cv2.imencode(".jpg", top_view(build_scene(scene, seed), reach), [cv2.IMWRITE_JPEG_QUALITY, 85])
        write_atomically(picture, jpeg.tobytes())
        return
    tello = SimulatedTello(scene, seed, sim_options(arguments, flight))
    with closing(Server(tello, Ports(port, state_port, video_port))) as server:
        stop = _stop_request(until_eof)
        click.echo(server.url)
        try:
            server.run(stop)
        finally:
            if truth is not None:
                tello.truth.save(truth)


def _stop_request(at_eof: bool) -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def watch_input() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        stop.set()

    if at_eof:
        threading.Thread(target=watch_input, daemon=True).start()
    return stop
