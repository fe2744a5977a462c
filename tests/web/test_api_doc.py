import os
import re
import subprocess
import sys
from pathlib import Path

from app.messages import Order
from app.web import wire
from tests.station.helpers import eventually

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_script_goes_from_a_region_to_a_mesh(site, tmp_path_factory):
    [script] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    folder = tmp_path_factory.mktemp("user")
    settings = {"MESHPILOT_TOKEN": site.station.token, "MESHPILOT_PORT": site.origin.rpartition(":")[2]}
    with subprocess.Popen([sys.executable, "-c", script], cwd=folder, env=os.environ | settings) as user:
        try:
            eventually(lambda: site.station.flights.latest or user.poll() is not None)
            site.station.flights.order(1, Order.RETURN)  # The scripted flight circles until it is told so.
            assert user.wait(90) == 0
        finally:
            user.kill()
    flown = site.station.missions.folder(site.station.missions.get(1))
    assert (folder / "mesh.glb").read_bytes() == (flown / "mesh.glb").read_bytes()


def test_every_item_of_the_live_feed_is_described():
    sent = set(re.findall(r'"type": "(\w+)"', Path(wire.__file__).read_text(encoding="utf-8")))
    section = PAGE.partition("## Socket.IO")[2]
    assert set(re.findall(r"^\|(?: `\w+`)? \| `(\w+)` \|", section, re.MULTILINE)) == sent
