import io

import numpy as np
import PIL.Image
import pytest

from tests.missions.filmed_letter import write_filmed
from tests.missions.letter import BLUE, RED
from tests.station.helpers import add_mission


def test_a_script_gets_the_checks_and_the_photo_behind_a_point(site, tmp_path):
    mission = add_mission(site.station, write_filmed(tmp_path / "result", coverage=0.6), kind="import")
    url = f"{site.v1}/missions/{mission.id}"

    checks = {each["name"]: each for each in site.api.get(f"{url}/checks").json()["items"]}
    assert (checks["Coverage"]["light"], checks["Frames placed"]["light"]) == ("check", "good")
    assert checks["Coverage"]["remedy"] in site.api.get(f"{url}/files/report.html").text

    for z, colour in [(0.6, BLUE), (2.2, RED)]:
        found = site.api.get(f"{url}/sightings", params={"x": 0.2, "y": 0, "z": z, "limit": 4}).json()["items"]
        assert len(found) == 4
        for sighting in found:
            photo = PIL.Image.open(io.BytesIO(site.api.get(f"{url}/photos/{sighting['number']}").content))
            assert photo.getpixel(tuple(np.rint(sighting["pixel"]).astype(int))) == pytest.approx(colour, abs=60)

    assert site.api.get(f"{url}/photos/99").status_code == 404
    assert site.api.get(f"{url}/sightings?x=nan&y=0&z=0").status_code == 422
    (site.station.missions.folder(mission) / "coverage.json").write_text("{")
    assert "coverage.json is damaged" in site.api.get(f"{url}/coverage").json()["message"]
