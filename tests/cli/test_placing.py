"""A region is placed by the fix of a simulated autopilot, as it is by a real one's."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from app.cli.commands import goto, scan
from app.drones.simulated import SIMULATED_ORIGIN
from app.errors import BadInput
from app.formats.record.flight_record import Recorder
from app.formats.report.report_file import Report
from app.geometry.geodesy import Takeoff
from app.messages import FlightEnded
from app.missions.flying.aircraft import recorded_aircraft
from app.missions.scan.flown_scan import FlownScan


def feature(shape_m, frame=SIMULATED_ORIGIN, **properties):
    geometry = shapely.geometry.mapping(shapely.transform(shape_m, frame.to_earth))
    return {"type": "Feature", "properties": properties, "geometry": geometry}


@pytest.fixture
def job_for(monkeypatch, tmp_path):
    def run(features, *options, command=scan):
        jobs, path = [], tmp_path / "region.geojson"
        monkeypatch.setattr(command, command.command.name, lambda job, *_: jobs.append(job) or Report("complete"))
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        given = ["--drone=sim:shed", "--model=px4", f"--region={path}", f"--out={tmp_path / 'out'}"]
        command.command.main([*given, *options], standalone_mode=False)
        return jobs[0]

    return run


def test_a_bare_polygon_is_placed_round_the_drone_and_a_later_flight_keeps_that_frame(job_for, tmp_path):
    region = [feature(shapely.Point(8, 0).buffer(2))]
    first, turned = job_for(region), job_for(region, "--pad=0,0,90")
    assert math.dist(first.plan.aim_m.coords[0], (8, 0)) < 3 * first.plan.gps.error_m
    assert math.dist(turned.plan.aim_m.coords[0], (0, -8)) < 3 * first.plan.gps.error_m
    assert (first.plan.standoff_m, first.plan.ceiling_m) == (5, 30)
    assert first.identity == turned.identity

    record_dir = tmp_path / "out" / "record"
    Recorder(record_dir, 0, FlownScan(first.plan, first.takeoff).to_json()).step(
        [FlightEnded(9, True, False, "Low.")], 9
    )
    assert job_for(region, "--pad=0,0,90").plan == first.plan
    assert recorded_aircraft(record_dir) == first.plan.aircraft


def test_a_region_far_from_the_drone_is_refused(job_for):
    with pytest.raises(BadInput, match=r"region.geojson: The region is 2,0\d\d m from the drone"):
        job_for([feature(shapely.Point(2050, 0).buffer(5))])


def test_a_far_target_is_reached_round_zones_that_are_widened_by_the_gps_error(job_for):
    zone_m = shapely.box(60, -20, 80, 20)
    plan = job_for([feature(shapely.Point(150, 0).buffer(6), role="target"), feature(zone_m, role="no-fly")]).plan
    assert plan.is_ferried
    assert shapely.LineString(plan.ferry_way_m).distance(plan.zones_m) > 2 * plan.gps.error_m + 1
    assert plan.fence_m.contains(shapely.LineString(plan.ferry_way_m))
    assert np.ptp(np.reshape(plan.mapped_m.bounds, (2, 2)), axis=0).max() < 40


def test_the_simulator_moves_to_a_users_own_take_off_point(job_for):
    garden = Takeoff(-70.0, -33.0, 200.0)
    fence = feature(shapely.box(-12, -12, 25, 12), garden, role="fence")
    job = job_for([fence, feature(shapely.Point(0, 0), garden, heading=200)], "--to=8,0,2", command=goto)
    assert math.dist(job.plan.drawn_fence_m.centroid.coords[0], (6.5, 0)) < 3 * job.plan.gps.error_m
    assert job.plan.keep_out_m[0].distance(shapely.Point(0, 0)) < 12 - job.plan.gps.error_m


@pytest.mark.parametrize(("command", "options"), [(scan, ()), (goto, ("--to=9,0,2",))])
def test_a_jobs_identity_holds_no_login(job_for, command, options):
    job = job_for(
        [feature(shapely.Point(8, 0).buffer(20 if options else 2), role="fence" if options else "target")],
        *options,
        command=command,
    )
    url = "mavlink:udpin:127.0.0.1:1?video=rtsp://me:secret@localhost/live"
    assert replace(job, drone=url).identity["drone"] == url.replace("me:secret@", "")
