import io
import socket
import zipfile
from contextlib import closing

from app.settings import Settings
from app.station.flights.process import is_alive
from app.station.station import Station
from benchmarks.served import served
from tests.missions.letter import write_result
from tests.station.helpers import SCRIPTED_FLIGHT, add_mission, eventually

VIDEO = bytes(range(256)) * 20_000


def get(station, path):
    return station.api.get(f"{station.v1}/{path}").json()


def kill(station):
    station.process.kill()
    station.process.wait()


def test_kills_in_an_upload_an_export_and_a_flight_lose_nothing_and_leave_nothing_running(
    serve, tmp_path, tmp_path_factory
):
    result_dir = write_result(tmp_path_factory.mktemp("result"))
    with closing(Station(Settings(data_dir=tmp_path))) as station:
        add_mission(station, result_dir)

    with served(tmp_path, SCRIPTED_FLIGHT) as first:
        stored = get(first, "missions/1")
        files = [{"name": "shed.mp4", "bytes": len(VIDEO)}]
        upload = first.api.post(f"{first.v1}/uploads", json={"files": files}).json()
        file_url, upload_path = upload["files"][0]["url"], f"uploads/{upload['id']}"
        with socket.create_connection(("127.0.0.1", int(first.origin.rpartition(":")[2]))) as sender:
            head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {first.token}\r\nContent-Length: {len(VIDEO)}"
            sender.sendall(f"PUT {file_url} HTTP/1.1\r\n{head}\r\n\r\n".encode() + VIDEO[:-1000])
            eventually(lambda: get(first, upload_path)["files"][0]["received"])
            first.api.post(f"{first.v1}/missions/1/exports", json={"format": "obj"})
            eventually(lambda: get(first, "jobs/1")["status"] == "running")
            workers = first.process.children(recursive=True)
            kill(first)
    eventually(lambda: not any(map(is_alive, workers)))

    with served(tmp_path, SCRIPTED_FLIGHT) as second:
        second.api.post(f"{second.v1}/missions", json={"drone": "sim:shed", "checklist_confirmed": True})
        eventually(lambda: get(second, "missions/2/flight")["status"])
        kill(second)

    third = serve()
    assert eventually(lambda: get(third, "missions/2/flight")["status"])["phase"] == "scanning"
    third.api.post(f"{third.v1}/missions/2/orders", json={"order": "return"})
    eventually(lambda: [mission["status"] for mission in get(third, "missions")["items"]] == ["complete"] * 2)
    assert get(third, "missions/1") == stored

    offset = get(third, upload_path)["files"][0]["received"]
    assert third.api.put(f"{third.origin}{file_url}?offset={offset}", data=VIDEO[offset:]).ok
    assert (offset > 0, next(tmp_path.rglob("shed.mp4")).read_bytes() == VIDEO) == (True, True)

    eventually(lambda: get(third, "jobs/1")["status"] == "done", timeout_s=300)  # A job yields to all other work.
    export = third.api.get(f"{third.v1}/missions/1/exports/obj").content
    assert any(name.endswith(".obj") for name in zipfile.ZipFile(io.BytesIO(export)).namelist())
