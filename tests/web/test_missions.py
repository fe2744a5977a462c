import sys

import pytest
from sqlalchemy import event

from app.formats.mission.edits import Crop, Edits
from app.formats.report.report_file import Report
from app.station.missions import new_mission
from app.store.models import MissionStatus


def finished(site, name="Shed"):
    missions = site.station.missions
    mission = missions.add("import", name, {})
    missions.folder(mission).mkdir(parents=True)
    Report("complete").save(missions.folder(mission))
    missions.end(mission.id, MissionStatus.COMPLETE, None)
    return f"{site.v1}/missions/{mission.id}", missions.folder(mission)


def names(site, **query):
    return [item["name"] for item in site.api.get(f"{site.v1}/missions", params=query).json()["items"]]


def test_names_and_notes_are_searched_as_text_in_any_alphabet(site):
    urls = [finished(site, name)[0] for name in ("Straße 100%", "ЦЕРКОВЬ a_b", "Église 塔", "axb 100")]
    assert site.api.patch(urls[3], json={"notes": "North\nวัดโพธิ์"}).json()["name"] == "axb 100"
    for words, found in {
        "STRASSE": ["Straße 100%"],
        "%": ["Straße 100%"],
        "a_b": ["ЦЕРКОВЬ a_b"],
        "церковь": ["ЦЕРКОВЬ a_b"],
        "塔 eglise": ["Église 塔"],
        "โพธิ์ 100": ["axb 100"],
        "' OR 1=1": [],
    }.items():
        assert names(site, q=words) == found
    for label in ({"name": " "}, {"name": "a\nb"}, {"notes": "\ud800"}, {"notes": "x" * 20_001}):
        assert site.api.patch(urls[0], json=label).status_code == 422


def test_a_page_costs_the_database_the_same_among_1000_missions_as_among_30(site):
    store, steps = site.station.store, []
    event.listen(store.engine, "checkout", lambda sqlite, *_: sqlite.set_progress_handler(lambda: steps.append(1), 1))

    def steps_for_a_page(numbers):
        with store.sessions.begin() as session:
            session.add_all(new_mission("scan", str(number), {}, str(number)) for number in numbers)
        names(site)
        steps.clear()
        assert names(site) == [str(number) for number in numbers[:-21:-1]]
        return len(steps)

    assert steps_for_a_page(range(1, 31)) == pytest.approx(steps_for_a_page(range(31, 1001)), rel=0.1)
    first = site.api.get(f"{site.v1}/missions?limit=2").json()
    assert names(site, limit=2, before=first["next"]) == ["998", "997"]
    assert site.api.get(f"{site.v1}/missions?limit=2&before=3").json()["next"] is None


def test_a_deletion_is_whole_even_if_the_station_is_killed_midway(site):
    (url, folder), (other_url, other_folder) = finished(site), finished(site)
    assert site.api.delete(other_url).status_code == 204
    assert (other_folder.exists(), site.api.delete(other_url).status_code) == (False, 404)
    site.station.missions.hide(1)
    assert (site.api.get(url).status_code, names(site), folder.exists()) == (404, [], True)
    site.station.missions.purge()  # As the next station does when it starts.
    assert not folder.exists()

    flying = site.station.missions.add("scan", "Flying", {})
    assert (flying.id, site.api.delete(f"{site.v1}/missions/3").status_code) == (3, 409)


@pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege on Windows")
def test_files_are_the_edited_models_and_no_link_is_followed(site, tmp_path):
    url, folder = finished(site)
    edits = Edits(Edits.load(folder).result, crop=Crop((0.0, 0.0, 0.0), (1.0, 1.0, 1.0)))
    edits.model_dir(folder).mkdir(parents=True)
    Report("complete", triangles=7).save(edits.model_dir(folder))
    (edits.model_dir(folder) / "mesh.glb").write_text("cropped")
    (folder / "mesh.glb").write_text("whole")
    edits.save(folder)
    (folder / "flight.log").symlink_to(tmp_path / "token.json")
    (folder / "record").symlink_to(tmp_path)

    mission = site.api.get(url).json()
    assert [file["name"] for file in mission["files"]] == ["mesh.glb", "report.html", "report.json"]
    assert (mission["report"]["triangles"], site.api.get(f"{url}/files/mesh.glb").text) == (7, "cropped")
    for name in ("flight.log", "record/token.json", "edits.json"):
        assert site.api.get(f"{url}/files/{name}").status_code == 404
    assert site.api.get(f"{url}/thumbnail").status_code == 204
