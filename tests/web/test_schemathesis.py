"""Schemathesis against our own description. `FUZZ_EXAMPLES=100` tries more, and every boundary value too."""

import json
import os
import subprocess
import sys

import pytest
import schemathesis
from schemathesis.engine import events, from_schema

from tests.missions.filmed_letter import write_filmed, write_two_flights
from tests.station.helpers import add_mission, eventually, region_geojson

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
CHECKS = ("not_a_server_error", "status_code_conformance", "content_type_conformance", "response_schema_conformance")
IN_FLIGHT = ["get_flight", "take_control", "set_sticks", "give_order", "cut_motors"]
# Bodies that chance seldom finds, so that these routes' good answers are checked too.
SOUND_BODIES = {
    "set_crop": {"low": [0, -1, 0], "high": [1, 1, 2], "yaw_deg": 0},
    "set_scale": {"measurement_id": 1, "length_m": 3.3},
    "add_measurement": {"kind": "area", "points": [[0, 0, 0], [0.4, 0, 0], [0.4, 0, 3]]},
    "begin_upload": {"files": [{"name": "shed.mp4", "bytes": 9}, {"name": "notes.txt", "bytes": 9}]},
    "check_plan": {"region": region_geojson()},
    "save_plan": {"name": "Hall", "plan": {"kind": "goto", "goal_m": [16, -5, 1.2]}},
    "read_region": json.dumps(region_geojson()),
}
CONFIG = {
    "seed": int(os.environ.get("FUZZ_SEED", 5)),
    "suppress-health-check": ["all"],
    "continue-on-failure": True,
    "max-redirects": 0,
    "request-timeout": 90,
    "cache": {"enabled": False},
    "generation": {"mode": "all", "max-examples": EXAMPLES or 2, "database": "none", "no-shrink": True},
    "phases": {"coverage": {"enabled": EXAMPLES > 0}, "stateful": {"enabled": False}},
    "checks": {"enabled": False, **{check: {"enabled": True} for check in CHECKS}},
}


def furnish(site, result_dir):
    """One of each thing that a path can name."""

    def add(path, **body):
        answer = site.api.post(f"{site.v1}/{path}", json=body)
        assert answer.ok, answer.text
        return answer.json()["id"]

    mission_id = add_mission(site.station, result_dir).id
    points = [[0, 0, 0], [0, 0, 3]]
    return {
        "mission_id": mission_id,
        "measurement_id": add(f"missions/{mission_id}/measurements", kind="distance", points=points),
        "job_id": add(f"missions/{mission_id}/exports", format="glb"),
        "plan_id": add("plans", name="Shed", plan={"drone": "sim:shed", "region": region_geojson()}),
        "upload_id": add("uploads", files=[{"name": f"{mission_id}.mp4", "bytes": 1000}]),
        "format_name": "glb",
        "name": "mesh.glb",
        "scene": "shed",
        "number": 0,
        "index": 0,
    }


def with_simulated_drones(value, name=None):
    if isinstance(value, list):
        return [with_simulated_drones(item, name) for item in value]
    if isinstance(value, dict):
        return {key: with_simulated_drones(item, key) for key, item in value.items()}
    return "sim:shed" if name in ("drone", "drones") and isinstance(value, str) else value


def faults_of(event):
    match event:
        case events.FatalError():
            raise event.exception
        case events.NonFatalError():
            yield event.label, repr(event.value)
        case events.ScenarioFinished():
            for found in (check.failure_info for checks in event.recorder.checks.values() for check in checks):
                if found:
                    yield f"{event.label}: {found.failure.title}", f"{found.failure.message}\n{found.code_sample}"


def has_a_success(event):
    calls = event.recorder.interactions.values() if isinstance(event, events.ScenarioFinished) else ()
    return any(event.label.startswith(call.request.method) and call.response.status_code < 300 for call in calls)


@pytest.fixture
def fuzz(site):
    """Tries the operations that are named, or all, and gives those that succeeded at least once."""
    spec = site.api.get(f"{site.v1}/openapi.json").json()
    operations = {each["operationId"]: each for path in spec["paths"].values() for each in path.values()}
    for name, body in SOUND_BODIES.items():
        next(iter(operations[name]["requestBody"]["content"].values()))["example"] = body
    aims = {}

    @schemathesis.hook
    def before_call(_context, case, _kwargs):
        case.body = with_simulated_drones(case.body)
        # A mission, a plan or an upload that is deleted is a spare one, since other requests need theirs.
        known = aims["spare" if case.method == "DELETE" and case.path.count("/") == 4 else "kept"]
        for name, value in (case.path_parameters or {}).items():
            if name in known and len(str(value)) < 7:  # The wilder ones are sent as they are.
                case.path_parameters[name] = known[name]

    def run(kept, spare, names=None):
        aims.update(kept=kept, spare=spare)
        config = {**CONFIG, "base-url": site.origin, "headers": {"Authorization": site.api.headers["Authorization"]}}
        schema = schemathesis.openapi.from_dict(spec, config=schemathesis.Config.from_dict(config))
        happened = list(from_schema(schema.include(operation_id=names) if names else schema).execute())
        faults = dict(fault for event in happened for fault in faults_of(event))
        assert not faults, "\n\n".join(f"{name}\n{how[:1500]}" for name, how in faults.items())
        return {event.label for event in happened if has_a_success(event)}

    yield run
    schemathesis.hooks.unregister(before_call)


def test_no_request_gets_a_500_or_an_answer_that_is_not_described(site, fuzz, tmp_path_factory, monkeypatch):
    flown = {"mission_id": site.post_mission(manual=True).json()["id"]}
    result_dir = write_filmed(tmp_path_factory.mktemp("result"))
    write_two_flights(result_dir)
    flight = site.station.flights.latest
    eventually(lambda: flight.scene.status)

    # The station reaches a drone, a simulator or a heavy job only through a program. From here on each does nothing.
    start = subprocess.Popen.__init__
    idle = [sys.executable, "-I", "-S", "-c", ""]
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda self, _command, **options: start(self, idle, **options))

    assert fuzz(flown, flown, IN_FLIGHT[:3]) and fuzz(flown, flown, IN_FLIGHT[3:])
    site.api.post(f"{site.v1}/missions/{flown['mission_id']}/orders", json={"order": "land"})
    eventually(flight.over.is_set)
    answered = fuzz(furnish(site, result_dir), furnish(site, result_dir))
    assert len(answered) > 40, "Most requests were refused, so they tested little."
