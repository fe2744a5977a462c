"""Makes the files that later versions must open: `python -m tests.stored.make tests/stored/v2`.

A real station runs one mission of each kind. They are thinned, worked on as in Review, and packed.
"""

import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.endurance.client import Client
from benchmarks.endurance.footage import short_footage
from benchmarks.served import served

_AS_FLIGHT = "--as-flight"
_VIDEO_KBPS = 40
FILMED, SCAN, GOTO, PICTURE, SURVEY = range(1, 6)


def make(out_dir):
    out_dir.mkdir()  # A version's files are never made again.
    with TemporaryDirectory() as scratch:
        data_dir, footage = Path(scratch, "data").resolve(), short_footage(Path(scratch, "footage"))
        run_missions(data_dir, footage)
        keep(data_dir, footage, out_dir)


def run_missions(data_dir, footage):
    with _station(data_dir) as client:
        client.await_job(client.upload([footage.video, footage.camera], name="Shed, filmed", quality="live"))
        client.land_after(client.fly(name="Shed, landed early", drone="sim:shed", height_m=2.5), 0.5)
        client.await_end(SCAN)
        client.fly(name="Three metres", kind="goto", drone="sim:open-field", sensing="rig", goal_m=[3, 0, 1.5])
        client.await_end(GOTO)
        client.await_job(client.call("POST", "scenes/village/picture"))
        client.fly(name="Village", kind="survey", drone="sim:village", drone_count=2, buildings_from=PICTURE)
        client.land_after(SURVEY, 1)
        client.await_end(SURVEY)


def keep(data_dir, footage, out_dir):
    from tests.stored import thinning  # A flight must not wait for these imports.

    filmed, _, goto, _, survey = sorted(data_dir.glob("missions/*"))
    thinning.thin_model(filmed)
    thinning.thin_rig_flight(goto)
    thinning.thin_survey(survey)
    with _station(data_dir) as client:
        _measure(client)
        _plan(client)
        (out_dir / "mission.meshpilot.zip").write_bytes(client.call("GET", f"missions/{FILMED}/archive"))
        client.await_job(client.call("POST", "imports?file=cut.mp4", data=footage.video.read_bytes()[:20_000]))
    thinning.pack(data_dir, out_dir / "data.zip")


def _measure(client):
    mission = f"missions/{FILMED}"
    client.call("PATCH", mission, json={"notes": "Taped along the eaves.\nÜber 塔"})
    square = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
    for kind, points in {"distance": square[:2], "height": [[0, 0, 0], [0, 0, 0.5]], "area": square}.items():
        client.call("POST", f"{mission}/measurements", json={"kind": kind, "points": points})
    client.await_job(client.call("PUT", f"{mission}/scale", json={"measurement_id": 1, "length_m": 4}))
    client.await_job(client.call("PUT", f"{mission}/crop", json={"low": [-99, 0, -99], "high": [99, 99, 99]}))


def _plan(client):
    buildings = f"missions/{PICTURE}/buildings"
    first, second, *_ = (each["outline"] for each in client.call("GET", buildings)["items"])
    client.call("PUT", f"{buildings}/corrections", json={"revision": 0, "drawn": [first], "removed": [first, second]})
    for mission_id, names in {SCAN: ("standoff_m", "height_m"), GOTO: ("goal_m", "sensing"), SURVEY: ("gain",)}.items():
        mission = client.call("GET", f"missions/{mission_id}")
        plan = {name: mission["request"][name] for name in ("drone", "region", *names)} | {"kind": mission["kind"]}
        client.call("POST", "plans", json={"name": mission["name"], "plan": plan})


@contextmanager
def _station(data_dir):
    with served(data_dir, (sys.executable, "-m", "tests.stored.make", _AS_FLIGHT)) as station:
        yield Client(station)
        station.process.terminate()  # Only a station that has stopped has all its rows in the one file.
        station.process.wait()


def _fly_stepped():
    """The station's flight program, on a made-up clock and with a drone whose video is small."""
    from app.cli.main import main
    from app.sim.unit import Unit

    sys.argv[1:] = [*sys.argv[2:], "--stepped"]
    with patch.object(Unit, "kbps_at", return_value=_VIDEO_KBPS):
        main()


if __name__ == "__main__":
    _fly_stepped() if sys.argv[1] == _AS_FLIGHT else make(Path(sys.argv[1]))
