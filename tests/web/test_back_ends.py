from app.station.plans.scan_request import ScanRequest
from tests.web.test_uploads import begin


def test_a_request_names_only_what_the_station_offers(site):
    offer = site.api.get(f"{site.v1}/station").json()
    assert (offer["trackers"], offer["depth_methods"]) == (["klt"], ["sweep", "cds-mvsnet"])
    start = f"{site.v1}/uploads/{begin(site, {'a.mp4': 2}).json()['id']}/import"
    for body in ({"depth": "my.module:Class"}, {"depth_weights": "a.ckpt"}, {"tracker": "droid"}):
        for refusal in (site.post_mission(**body), site.api.post(start, json=body)):
            assert refusal.status_code == 422 and next(iter(body)) in refusal.json()["message"]


def test_droid_is_offered_with_its_weights_but_not_for_photos(serve, tmp_path):
    (tmp_path / "droid.pth").touch()
    site = serve(droid_weights=tmp_path / "droid.pth")
    assert site.api.get(f"{site.v1}/station").json()["trackers"] == ["klt", "droid"]
    upload = begin(site, {f"{number}.jpg": 2 for number in range(3)}).json()
    for file in upload["files"]:
        site.api.put(site.origin + file["url"], data=b"..")
    refusal = site.api.post(f"{site.v1}/uploads/{upload['id']}/import", json={"tracker": "droid"})
    assert "COLMAP places photos" in refusal.json()["message"]
    request = ScanRequest.from_body({"drone": "sim:shed", "tracker": "droid", "depth": "sweep"}, site.station.settings)
    request.check(site.station.settings)
    assert request.write_options(tmp_path)[-2:] == ["--tracker=droid", "--depth=sweep"]
