import re

import jsonschema_rs
import schemathesis

JSON = {"Content-Type": "application/json"}


def test_every_error_has_the_shape_that_the_description_gives(site, monkeypatch):
    tickets = f"{site.v1}/tickets"
    answers = [
        (400, "not JSON", site.api.post(tickets, data="{", headers=JSON)),
        (400, "not JSON", site.api.post(tickets, data=b'{"path": "\xff"}', headers=JSON)),
        (400, "nested", site.api.post(tickets, data="[" * 100_000, headers=JSON)),
        (400, "nested", site.api.post(tickets, data="[" * 40 + "]" * 40, headers=JSON)),
        (400, "host name", site.api.get(f"{site.v1}/station", headers={"Host": "rebound.example"})),
        (401, "token", site.api.get(f"{site.v1}/station", headers={"Authorization": "Bearer wrong"})),
        (401, "link", site.api.get(f"{site.v1}/station?ticket=%ff", headers={"Authorization": None})),
        (404, "no mission 7", site.api.get(f"{site.v1}/missions/7")),
        (404, "/api/docs", site.api.delete(f"{site.v1}/missions/{10**30}")),
        (405, "takes no DELETE", site.api.delete(tickets)),
        (409, "not flying", site.api.post(f"{site.v1}/missions/7/orders", json={"order": "land"})),
        (413, "1 MB", site.api.post(tickets, json={"path": "x" * 1_000_000})),
        (414, "exceeds", site.api.get(f"{site.v1}/missions?q={'x' * 70_000}")),
        (415, "application/json", site.api.post(tickets, data={"path": "/api/v1/station"})),
        (422, "path: Missing", site.api.post(tickets)),
        (422, "Invalid input", site.api.post(tickets, json=[])),
        (422, "not finite", site.api.post(tickets, data='{"path": NaN}', headers=JSON)),
        (422, "not finite", site.api.post(tickets, data=f"[{'9' * 5000}]", headers=JSON)),
        (422, "Unknown field", site.api.post(tickets, json={"path": "/api/v1/", "two\nlines \ud800": 1})),
    ]
    monkeypatch.setattr(site.station, "missions", None)
    answers.append((500, "terminal", site.api.get(f"{site.v1}/missions/7")))
    shape = site.api.get(f"{site.v1}/openapi.json").json()["components"]["schemas"]["Error"]
    for status, cause, answer in answers:
        assert (answer.status_code, answer.headers["Content-Type"]) == (status, "application/json"), answer.text
        assert re.fullmatch(f".*{cause}.*", answer.json()["message"])
        assert jsonschema_rs.is_valid(shape, {**answer.json(), "message": cause}), answer.text


def test_the_description_is_valid_and_whole(site):
    spec = site.api.get(f"{site.v1}/openapi.json", headers={"Authorization": None}).json()
    schemathesis.openapi.from_dict(spec).validate()
    assert spec["security"] == [{"token": []}]
    assert spec["components"]["securitySchemes"] == {"token": {"type": "http", "scheme": "bearer"}}
    operations = [operation for path in spec["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        assert {"name": operation["tags"][0]} in spec["tags"]
        assert operation["summary"].endswith("."), operation["summary"]
        assert "Error" in operation["responses"]["401"]["content"]["application/json"]["schema"]["$ref"]
    [mission_id] = spec["paths"]["/api/v1/missions/{mission_id}"]["get"]["parameters"]
    assert mission_id["schema"]["type"] == "integer"
