"""The password of a drone's camera reaches the drone's programs, and no client that did not send it."""

from types import SimpleNamespace

from app.station.ground import check
from tests.station.helpers import scan_request

DRONE = "mavlink:udpin:127.0.0.1:1?video=rtsp://me:secret@127.0.0.1:1/live"
SHOWN = DRONE.replace("me:secret@", "")


def test_a_watcher_sees_no_password_and_can_still_link_a_missions_drone(site, monkeypatch):
    linked = []

    def link(drone):
        linked.append(drone)
        return SimpleNamespace(drone=drone, failure=None, seen=None, close=lambda: None)

    monkeypatch.setattr(check, "GroundLink", link)
    url, watcher = f"{site.v1}/drone", {"Meshpilot-Client": "watcher"}
    assert site.api.put(url, json={"drone": DRONE}).json()["drone"] == site.api.get(url).json()["drone"] == DRONE
    assert site.api.get(url, headers=watcher).json()["drone"] == SHOWN

    site.api.delete(url)
    mission = site.station.missions.add("scan", "Shed", scan_request(DRONE).stored())
    assert site.api.get(f"{site.v1}/missions/{mission.id}").json()["request"]["drone"] == SHOWN
    assert site.api.put(url, json={"drone": SHOWN, "mission_id": mission.id}, headers=watcher).json()["drone"] == SHOWN
    elsewhere = SHOWN.replace(":1/live", ":2/live")
    site.api.put(url, json={"drone": elsewhere, "mission_id": mission.id})
    assert linked == [DRONE, DRONE, elsewhere]
