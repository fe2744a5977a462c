"""The missions that are run in turn. Each is as short as it can be while it starts all of its processes."""

import math
from collections.abc import Callable
from contextlib import suppress

import psutil

from benchmarks.endurance.client import Client
from benchmarks.endurance.footage import Footage

_HOP_S = 2.0  # In the air.
_STEERED_S = 2.0
_REVIEW = ("thumbnail", "checks", "coverage", "timeline", "photos/0", "exports", "files/mesh.glb")

Errand = Callable[[Client, Footage], int]  # Gives its mission, which may still be running.


def _video(client: Client, footage: Footage) -> int:
    mission_id = client.await_job(client.upload([footage.video, footage.camera], quality="live"))
    mission = f"missions/{mission_id}"
    for part in _REVIEW:
        client.call("GET", f"{mission}/{part}")
    client.call("POST", f"{mission}/measurements", json={"kind": "distance", "points": [[0, 0, 0], [1, 0, 0]]})
    return client.await_job(client.call("POST", f"{mission}/exports", json={"format": "stl"}))


def _photos(client: Client, footage: Footage) -> int:
    return client.await_job(client.upload(footage.photos, quality="live"))


def _archive(client: Client, _: Footage) -> int:
    oldest = client.call("GET", "missions?limit=200")["items"][-1]
    archive = client.call("GET", f"missions/{oldest['id']}/archive")
    return client.await_job(client.call("POST", "imports?file=mission.zip", data=archive))


def _picture(client: Client, _: Footage) -> int:
    return client.await_job(client.call("POST", "scenes/village/picture"))


def _cancelled_import(client: Client, footage: Footage) -> int:
    job = client.upload(footage.photos)
    client.wait_for(lambda: client.call("GET", f"jobs/{job['id']}")["stage"] not in (None, "Starting"))
    client.call("POST", f"jobs/{job['id']}/cancel")
    return job["mission_id"]


def _broken_video(client: Client, footage: Footage) -> int:
    return client.await_job(client.call("POST", "imports?file=cut.mp4", data=footage.video.read_bytes()[:20_000]))


def _scan(client: Client, _: Footage) -> int:
    client.call("PUT", "drone", json={"drone": "sim:shed"})
    client.wait_for(lambda: client.call("GET", "drone/picture"))
    client.call("DELETE", "drone")
    client.land_after(mission_id := client.fly(drone="sim:shed"), _HOP_S)
    return mission_id


def _manual(client: Client, _: Footage) -> int:
    mission_id = client.fly(drone="sim:shed", manual=True)
    flight, began_s = f"missions/{mission_id}/flight", math.inf

    def has_steered() -> bool:
        nonlocal began_s
        now = client.call("GET", flight)
        began_s = min(began_s, now["clock_s"])
        client.ask("PUT", f"missions/{mission_id}/sticks", json={"stamp_s": now["clock_s"], "left": 0.3})
        return not now["flying"] or now["clock_s"] > began_s + _STEERED_S

    if client.await_status(mission_id, lambda status: status["steerable"]):
        client.order(mission_id, "manual")
        client.wait_for(has_steered)
        client.order(mission_id, "land")
    return mission_id


def _rig(client: Client, _: Footage) -> int:
    return client.fly(kind="goto", drone="sim:open-field", sensing="rig", goal_m=[2, 0, 1.2])


def _killed_goto(client: Client, _: Footage) -> int:
    """Only the flight's own process is killed. Its stages and its simulator must then end by themselves."""
    mission_id = client.fly(kind="goto", drone="sim:yard", goal_m=[20, 0, 1.2])
    client.await_status(mission_id, lambda status: status["airborne_s"] > 0)
    for flight in client.station.process.children():
        with suppress(psutil.NoSuchProcess):
            flight.kill()
    return mission_id


def _survey(client: Client, _: Footage) -> int:
    client.land_after(mission_id := client.fly(kind="survey", drone="sim:village", drone_count=2), _HOP_S)
    return mission_id


def _called_off(client: Client, _: Footage) -> int:
    client.order(mission_id := client.fly(drone="sim:shed"), "land")
    return mission_id


ERRANDS: dict[str, Errand] = {
    "Video, reviewed and exported": _video,
    "Go to with a rig": _rig,
    "Archive": _archive,
    "Go to, its process killed": _killed_goto,
    "Import, cancelled": _cancelled_import,
    "Broken video": _broken_video,
    "Scan, checked and landed early": _scan,
    "Photos": _photos,
    "Survey, landed early": _survey,
    "Aerial picture": _picture,
    "Manual flight": _manual,
    "Scan, called off on the ground": _called_off,
}
