"""A drone's snapshots, from real H.264 of a flat ground that is filmed late along a known path."""

import math

import av
import cv2
import numpy as np
import pytest

from app.drones.kinds import mavlink_kind
from app.geometry.camera import Camera
from app.geometry.geodesy import Takeoff
from app.geometry.pose import level_camera
from app.messages import GpsFix, Preview, Snapshot, Telemetry, VideoPacket
from app.missions.fleet.camera import SurveyCamera

FRAME, CAMERA = Takeoff(9.0, 48.0, heading_deg=20.0), Camera.centred(480, 272, focal_px=340.0)
GROUND = cv2.resize(np.random.default_rng(0).integers(0, 255, (150, 150, 3), np.uint8), None, fx=8, fy=8)
PX_PER_M, HEIGHT_M = 8.0, 30.0


def path(time_s):
    return np.array([45 + 3 * time_s + 5 * math.sin(0.7 * time_s), 75.0, HEIGHT_M]), 0.3 * math.sin(0.5 * time_s)


def telemetry(time_s):
    place_m, yaw_rad = path(time_s)
    fix = GpsFix(*FRAME.to_earth(place_m[None, :2])[0], 500.0, 0.0, 1.0, "3d")
    east_rad = yaw_rad + math.radians(90 - FRAME.heading_deg)
    return Telemetry(time_s, east_rad, 0.1, 0.1, (0, 0, 0), None, HEIGHT_M, 80, 0, True, fix, math.pi / 2)


def filmed(time_s):
    camera_from_survey = level_camera(*path(time_s), math.pi / 2).inverse()
    plane = np.column_stack([camera_from_survey.rotation[:, :2] / PX_PER_M, camera_from_survey.translation])
    return cv2.warpPerspective(GROUND, CAMERA.matrix @ plane, (CAMERA.width, CAMERA.height))


@pytest.mark.parametrize("lag_s", [0.3, 1.0])
def test_a_snapshot_has_the_pose_at_which_it_was_filmed(lag_s):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.framerate = CAMERA.width, CAMERA.height, "yuv420p", 1
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency"}
    camera, said = SurveyCamera(FRAME, mavlink_kind(CAMERA).capabilities), []
    for tick in range(121):
        inbox = [telemetry(now_s := tick / 10)]
        if tick % 10 == 0:
            (packet,) = encoder.encode(av.VideoFrame.from_ndarray(filmed(now_s - lag_s), format="rgb24"))
            inbox.append(VideoPacket(now_s, tick // 10, bytes(packet)))
        said += camera.step(inbox, now_s)
    snapshots = [each for each in said if isinstance(each, Snapshot)]
    assert len(snapshots) >= 8 and any(isinstance(each, Preview) for each in said)
    truly = level_camera(*path(12 - lag_s), math.pi / 2)
    assert snapshots[-1].filmed_s == pytest.approx(12 - lag_s, abs=0.06)
    assert np.allclose(snapshots[-1].survey_from_camera.translation, truly.translation, atol=0.3)
    assert np.allclose(snapshots[-1].survey_from_camera.rotation, truly.rotation, atol=0.02)
