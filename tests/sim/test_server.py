import os
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from urllib.parse import parse_qs, urlsplit

import numpy as np
import psutil
import pytest

from app.errors import BadInput
from app.geometry.pose import level_camera
from app.sim.links.darkroom import Darkroom
from app.sim.options import SimOptions
from app.sim.scenes.catalogue import build_scene
from app.sim.shot import Shot
from app.sim.truth import Truth
from app.sim.unit import Unit
from app.station.simulation.simulator import running_simulator

pytestmark = pytest.mark.realtime

STOCK_SCRIPT = """
import sys, time
from djitellopy import Tello

port, Tello.STATE_UDP_PORT, video_port = map(int, sys.argv[1:])
Tello.CONTROL_UDP_PORT = 0
Tello.FRAME_GRAB_TIMEOUT = 60
tello = Tello("127.0.0.1", retry_count=1, vs_udp=video_port)
tello.address = ("127.0.0.1", port)

tello.connect()
tello.streamon()
reader = tello.get_frame_read()
tello.takeoff()
tello.move_left(60)
tello.rotate_clockwise(30)
while reader.frame.shape != (720, 960, 3):
    time.sleep(0.1)
print(tello.get_distance_tof(), tello.query_battery(), int(reader.frame.std()))
tello.land()
"""

PARENT = """
from app.station.simulation.simulator import running_simulator
with running_simulator("shed", 1):
    print("ready", flush=True)
    input()
"""


def test_a_stock_djitellopy_script_flies_it_and_sees_video(tmp_path):
    with running_simulator("shed", 3, tmp_path / "truth.json") as url:
        address = urlsplit(url)
        ports = [str(address.port), *(parse_qs(address.query)[name][0] for name in ("state_port", "video_port"))]
        script = subprocess.run([sys.executable, "-c", STOCK_SCRIPT, *ports], capture_output=True, timeout=180)
    assert script.returncode == 0, script.stderr
    range_cm, battery_pct, contrast = map(int, script.stdout.split())
    assert 70 < range_cm < 95 and 85 < battery_pct < 100 and contrast > 20
    truth = Truth.load(tmp_path / "truth.json")
    position_m, yaw_rad = truth.place_at(truth.landed_s + 0.1)
    assert (*position_m, yaw_rad) == pytest.approx((0, 0.6, 0.03, -0.52), abs=0.25)
    assert max(pose.translation[2] for pose in truth.poses().values()) > 0.7


def test_it_has_its_own_process_group_and_ends_with_its_parent():
    with psutil.Popen([sys.executable, "-c", PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"ready"
        family = parent.children(recursive=True)
        if sys.platform != "win32":
            assert all(os.getpgid(member.pid) != os.getpgid(parent.pid) for member in family)
        parent.kill()
    deadline_s = time.monotonic() + 60
    for member in family:
        with suppress(psutil.NoSuchProcess):
            while member.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline_s
                time.sleep(0.05)


def test_a_starved_renderer_drops_shots_rather_than_fall_behind():
    unit, pose = Unit.draw(1), level_camera([0, 0, 1], 0)
    shots = [Shot(0, index / 10, pose, np.zeros(6)) for index in range(50)]
    with closing(Darkroom(build_scene("shed", 1), [(unit, SimOptions(fps=10))])) as darkroom:
        darkroom.exchange(shots[:1], now_s=0.0)
        developed = []
        for second in range(4):  # By this clock each picture takes a second.
            assert darkroom.connection.poll(60)
            developed.append(darkroom.exchange(shots[10 * second + 1 : 10 * second + 11], now_s=second + 1.0)[0])
    assert [shot.time_s for shot in developed] == [0, 1, 2, 3]


def test_a_bad_scene_reaches_the_caller_as_one_line():
    with pytest.raises(BadInput, match=r"^There is no scene or file called '-barn'"), running_simulator("-barn", 1):
        pass


def test_a_port_in_use_gives_one_line():
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        command = [sys.executable, "-m", "app", "sim", "shed", f"--port={taken.getsockname()[1]}"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1 and "--port" in result.stderr
