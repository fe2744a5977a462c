import zlib
from contextlib import closing
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from app.drones.h264 import PictureAssembler, VideoDecoder
from app.geometry.pose import level_camera
from app.sim.render.sensor import Sensor
from app.sim.render.video import film
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.shapes import face
from app.sim.shot import Flaw, Shot, Stride
from app.sim.unit import Unit
from tests.sim.flying import Client


def short_flight():
    drone = Client("video-off@5.9+0.6", video=True, fps=10)
    with closing(drone.link):
        drone.do("command")
        drone.tell("takeoff")
        drone.wait(3.5)
        drone.do("streamon")
        drone.wait(3.8)
        drone.do("streamoff", "streamon")
        drone.wait(1.0)
    return drone


@pytest.fixture(scope="module")
def drone():
    return short_flight()


def test_the_stream_is_cut_and_timed_as_a_tellos(drone):
    sizes = [len(datagram.data) for datagram in drone.heard["video"]]
    assert sizes[0] < 40 and sizes[1] < 40 and sizes[2] == max(sizes) == 1460
    pictures, truth = drone.pictures(), drone.truth
    assert [zlib.crc32(picture) for picture in pictures] == [picture.crc32 for picture in truth.pictures]
    keys = [true for picture, true in zip(pictures, truth.pictures, strict=True) if picture[4] == 0x67]
    assert [key.stream for key in keys] == [0, 0, 1]
    assert keys[1].exposed_s - keys[0].exposed_s == pytest.approx(2)
    assert drone.heard["video"][0].stamp_s - keys[0].exposed_s == pytest.approx(truth.unit.video_lag_s)
    assert 0.8e6 < 8 * sum(map(len, pictures[:20])) / 2 < 1.7e6
    assert not [picture for picture in truth.pictures if 6.0 <= picture.exposed_s < 6.5]


def test_each_picture_decodes_at_once_and_matches_its_true_pose(drone):
    codec = av.CodecContext.create("h264", "r")
    frames = [codec.decode(av.Packet(picture))[0].to_ndarray(format="gray") for picture in drone.pictures()]
    assert codec.profile == "Main" and frames[0].shape == (720, 960)
    camera, before, after = drone.truth.camera, drone.truth.poses()["3"], drone.truth.poses()["5"]
    pixels = np.mgrid[100:900:50, 520:660:30].reshape(2, -1).T.astype(np.float32)
    rays = camera.rays(pixels) @ before.rotation.T
    on_ground_m = before.translation - rays * before.translation[2] / rays[:, 2:]
    expected = camera.project(after.inverse().apply(on_ground_m))
    found = cv2.calcOpticalFlowPyrLK(frames[3], frames[5], pixels, None)[0]
    assert np.median(np.linalg.norm(expected - pixels, axis=1)) > 5
    assert np.median(np.linalg.norm(expected - found, axis=1)) < 0.5


def test_stepped_video_repeats_exactly(drone):
    assert short_flight().heard == drone.heard


def test_the_lens_is_the_true_cameras_and_turning_blurs():
    unit, pose = Unit.draw(2), level_camera([0, 0, 3], 0)
    pixels = np.array([[40.0, 40.0], [920.0, 680.0], [480.0, 360.0], [900.0, 60.0]])
    square = np.array([(0, 1, -1), (0, -1, -1), (0, -1, 1), (0, 1, 1)])
    dots = [face("white", centre + 0.02 * square) for centre in pose.apply(2 * unit.camera.rays(pixels))]
    board = face("white", (2.001, 0, 3) + 2 * square, tint=(0, 0, 0))
    white = {"white": np.full((1, 1, 3), 255, np.uint8)}
    scene = replace(build_scene("shed", 2), target=[*dots, board], clutter=[], pictures=white)
    with closing(Sensor(scene, unit)) as sensor:
        still, turning = (sensor.capture(Shot(0, 0, pose, np.eye(6)[4] * rate))[:720] for rate in (0.0, 2.0))
    for x, y in pixels.astype(int):
        patch = np.maximum(still[y - 20 : y + 21, x - 20 : x + 21] - 30.0, 0)
        assert [np.average(np.arange(-20, 21), weights=patch.sum(axis)) for axis in (0, 1)] == pytest.approx(
            [0, 0], abs=0.7
        )
    assert np.abs(np.diff(turning[360].astype(int))).max() < 0.5 * np.abs(np.diff(still[360].astype(int))).max()
    assert still[200:300, 200:400].std() == pytest.approx(unit.noise_levels, rel=0.2)


def test_the_truths_flaws_are_what_a_decoder_finds():
    faults = "video-stuck@2.5+0.6", "video-garbage@3.9+0.2", "dark@6.2+0.4"
    drone = Client(*faults, video=True, fps=8).do("command")
    with closing(drone.link):
        drone.tell("takeoff")
        drone.wait(2)
        drone.do("streamon").wait(5.6)
    assembler, decoder, greys = PictureAssembler(), VideoDecoder(), {flaw: [] for flaw in (Flaw.NONE, *Flaw)}
    packets = [packet for piece in drone.heard["video"] for packet in assembler.add(piece.data, piece.stamp_s)]
    for packet, true in zip(packets, drone.truth.pictures, strict=True):
        frame = decoder.decode(packet)
        assert (frame is None) == (Flaw.DAMAGED in true.flaws)
        greys[true.flaws].append(frame and frame.image[..., 1].astype(int))
    assert len(greys[Flaw.DAMAGED]) > 1
    assert np.abs(greys[Flaw.FROZEN][0] - greys[Flaw.FROZEN][-1]).mean() < 3  # Though the drone climbs.
    assert greys[Flaw.DARK][-1].mean() < 8 < 80 < greys[Flaw.NONE][-1].mean()


def test_slope_grass_glare_and_a_person_are_drawn_where_the_truth_has_them():
    scene, unit = build_scene("shed", 1, sloping=True, long_grass=True), Unit.draw(1)
    scene = replace(scene, clutter=[], target=scene.target[:1])
    poses = [level_camera([0, y_m, 1.5], np.pi, 0.3) for y_m in (0.0, 0.05)]
    extras = {"time_s": 0.7}, {"glare": 1.0, "glare_bearing_rad": np.pi}, {"person": Stride(-4.0, 0.0, 1.5, 0.3)}
    with closing(Sensor(scene, unit)) as sensor:
        shots = [Shot(0, 0.0, pose, np.zeros(6)) for pose in poses]
        shots += [replace(shots[0], **extra) for extra in extras]
        first, moved, later, glared, person = (sensor.capture(shot) for shot in shots)
    pixels = np.mgrid[100:900:50, 400:660:30].reshape(2, -1).T.astype(np.float32)
    rays = unit.camera.rays(pixels) @ poses[0].rotation.T
    on_ground_m = poses[0].translation + rays * (1.5 / (scene.ground_m(rays) - rays[:, 2]))[:, None]
    expected = unit.camera.project(poses[1].inverse().apply(on_ground_m))
    found, waved = (cv2.calcOpticalFlowPyrLK(first[:720], other[:720], pixels, None)[0] for other in (moved, later))
    assert np.median(np.linalg.norm(expected - found, axis=1)) < 0.3
    assert np.median(np.linalg.norm(waved - pixels, axis=1)) > 2
    assert glared[:100, 400:560].min() > 200 and glared[400:720].std() < 0.8 * first[400:720].std()
    chest_m = np.array([[-4.0, 0.0, 1.2 + scene.ground_m(np.array([-4.0, 0.0]))]])
    x, y = unit.camera.project(poses[0].inverse().apply(chest_m))[0].astype(int)
    red, green, _ = cv2.cvtColor(person, cv2.COLOR_YUV2RGB_I420)[y, x].astype(int)
    assert red > 2 * green


def test_films_a_glb_to_an_mp4(shared_data, tmp_path):
    poses = [level_camera([1, 0.03 * index, 1.5], 0, 0.1) for index in range(6)]
    camera = film(str(shared_data("scenes") / "gazebo.glb"), 1, poses, tmp_path / "film.mp4", fps=12)
    with av.open(tmp_path / "film.mp4") as container:
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 12)
    assert frames[0].width == camera.width
    red, green, _ = frames[-1].to_ndarray(format="rgb24")[430:470, 380:580].mean(axis=(0, 1))
    assert red > 1.3 * green  # The gazebo's own paint, where the lawn would be.
