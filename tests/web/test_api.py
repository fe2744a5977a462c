from tests.station.helpers import eventually, feature, region_geojson

BOW_TIE_M = [(4, -2), (8, 2), (8, -2), (4, 2), (4, -2)]
ROUND_TAKEOFF_M = [(-2, -2), (2, -2), (2, 2), (-2, 2)]


def test_a_mission_is_started_ordered_listed_and_downloaded(site):
    started = site.post_mission(name="Tést 塔", height_m=2.4)
    assert started.status_code == 201
    url = f"{site.v1}/missions/{started.json()['id']}"
    assert site.post_mission().status_code == 409
    assert site.api.post(f"{url}/orders", json={"order": "flip"}).status_code == 422

    folder = site.station.missions.folder(site.station.missions.newest()[0])
    link_file = eventually(lambda: next(folder.glob("flight-link*"), None))
    for private in (link_file.name, "..%2F..%2Ftoken.json"):
        assert site.api.get(f"{url}/files/{private}").status_code == 404

    assert site.api.post(f"{url}/orders", json={"order": "return"}).status_code == 202
    eventually(lambda: site.api.get(url).json()["status"] == "complete")
    mission = site.api.get(url).json()
    assert (mission["name"], mission["request"]["height_m"], mission["report"]["frames_placed"]) == ("Tést 塔", 2.4, 58)
    assert mission["ended_at"].endswith("+00:00")
    [mesh] = [file for file in mission["files"] if file["name"] == "mesh.glb"]
    assert site.api.get(site.origin + mesh["url"]).content == (folder / "mesh.glb").read_bytes()
    assert site.api.post(f"{url}/orders", json={"order": "land"}).status_code == 409
    assert site.api.post(f"{url}/resume", json={"checklist_confirmed": True}).status_code == 409


def test_a_scan_that_ended_early_is_resumed_once_the_checklist_is_confirmed_again(site):
    started = site.api.post(
        f"{site.v1}/missions", json={"drone": "sim:shed", "detail_mm": 2.5, "checklist_confirmed": True}
    )
    assert (started.json()["request"]["standoff_m"], started.json()["coverage"]) == (2.3, None)
    url = f"{site.v1}/missions/1"
    site.api.post(f"{url}/orders", json={"order": "land"})
    eventually(site.station.flights.latest.over.is_set)
    assert site.api.get(url).json()["resumable"]

    assert "/checklist" in site.api.post(f"{url}/resume", json={}).json()["message"]
    resumed = site.api.post(f"{url}/resume", json={"checklist_confirmed": True}).json()
    assert [resumed[key] for key in ("status", "reason", "starts", "resumable")] == ["running", None, 2, False]
    assert site.api.post(f"{url}/resume", json={"checklist_confirmed": True}).status_code == 409
    site.api.post(f"{url}/orders", json={"order": "return"})
    eventually(site.station.flights.latest.over.is_set)
    mission = site.api.get(url).json()
    assert (mission["status"], mission["coverage"]) == ("complete", 0.8)


def test_bad_requests_name_their_cause_and_start_nothing(site):
    for fields, cause in [
        ({"checklist_confirmed": False}, "checklist"),
        ({"checklist_confirmed": "no"}, "checklist"),
        ({"drone": "--out=elsewhere"}, "does not name a drone"),
        ({"drone": "sim:barn"}, "no scene called 'barn'"),
        ({"drone": f"sim:/{'long' * 100}.glb"}, "no scene"),
        ({"drone": "sim:a\0b"}, "plain text"),
        ({"region": region_geojson(BOW_TIE_M)}, "crosses itself"),
        ({"region": region_geojson(ROUND_TAKEOFF_M)}, "take-off point"),
        ({"region": feature("Point", [14, 100], heading=0)}, "longitude first"),
        ({"region": {"type": 3}}, "GeoJSON"),
        ({"standoff_m": 0}, "stand-off"),
        ({"standoff_m": "nan"}, "standoff_m"),
        ({"detail_mm": 0.5}, "Give 1.6 to 6.5 mm"),
        ({"detail_mm": 3, "standoff_m": 3}, "only one of the two"),
        ({"drone": "tello://127.0.0.1:9", "region": None}, "Give a `region`"),
        ({"height_m": -1}, "height"),
        ({"standoff": 3}, "standoff: Unknown field"),
    ]:
        refusal = site.post_mission(**fields)
        assert (refusal.status_code, cause in refusal.json()["message"]) == (422, True), refusal.text
    assert site.api.get(f"{site.v1}/missions").json()["items"] == []
