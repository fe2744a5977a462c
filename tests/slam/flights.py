"""What a pilot would pass on in a flight along a scripted path: simulated video, and made-up telemetry."""

import math
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from app.geometry.pose import level_camera, wrap_rad
from app.messages import FlightEnded, MappingStarted, MapUpdate, PoseEstimate, Telemetry, VideoPacket
from app.sim.render.video import VideoStream
from app.sim.shot import Shot, velocity_between
from app.sim.unit import Unit


class Path:
    """Rows of time, x, y, z and yaw, flown with gentle corners and a little wobble."""

    def __init__(self, rows):
        self._rows = np.array(rows, dtype=float)
        self.seconds = self._rows[-1, 0]

    def at(self, time_s):
        times_s = time_s + np.linspace(-0.25, 0.25, 9)
        place = np.array([np.interp(times_s, self._rows[:, 0], column).mean() for column in self._rows.T[1:]])
        return place + np.array([0.015, 0.015, 0.008, 0.003]) * np.sin(np.array([1.3, 1.7, 2.1, 2.9]) * time_s)


@dataclass
class Filmed:
    messages: list
    true: dict  # `mission_from_camera` and the time of filming, by the picture's time of arrival.


def film_flight(scene, path, fps=10, lag_s=lambda _: 0.5, own_yaw_rad=1.0, frozen_s=(0, 0)):
    unit, rng = Unit.draw(scene.seed), np.random.default_rng(scene.seed)

    def camera_at(time_s):
        *position_m, yaw_rad = path.at(time_s)
        return level_camera(position_m, yaw_rad, unit.tilt_down_rad)

    messages, true = [MappingStarted(0.0, own_yaw_rad)], {}
    with closing(VideoStream(scene, unit, fps)) as video:
        for index, time_s in enumerate(np.arange(0, path.seconds, 1 / fps).tolist()):
            pose = camera_at(time_s)
            shown_s = frozen_s[0] if frozen_s[0] < time_s < frozen_s[1] else time_s
            shot = Shot(0, time_s, camera_at(shown_s), velocity_between(camera_at(time_s - 0.01), pose, 0.01))
            messages.append(VideoPacket(time_s + lag_s(time_s), index, b"".join(video.develop(shot))))
            true[messages[-1].stamp_s] = pose, time_s
    messages += telemetry(path, rng, own_yaw_rad, scene.slope, scene.grass_m)
    messages.sort(key=lambda message: message.stamp_s)
    return Filmed([*messages, FlightEnded(messages[-1].stamp_s, True, False, "The battery is low.")], true)


def telemetry(path, rng, own_yaw_rad, slope=(0, 0), grass_m=0.0):
    for time_s in np.arange(-3, path.seconds + 1, 0.1).tolist():
        x_m, y_m, z_m, yaw_rad = path.at(time_s).tolist()
        yaw_rad = wrap_rad(math.radians(round(math.degrees(own_yaw_rad + yaw_rad - path.at(0)[3]))))
        range_m = z_m - np.dot((x_m, y_m), slope) - grass_m * rng.uniform(0.1, 1.0)
        range_m = round(range_m + rng.normal(0, 0.005 + 0.004 * z_m), 2)
        yield Telemetry(time_s, yaw_rad, 0, 0, (0, 0, 0), range_m, round(z_m - 0.15, 1), 90, 60, True)


def play(tracker, messages):
    """Gives the poses and the map's updates."""
    said = [each for message in messages for each in tracker.step([message], message.stamp_s)]
    return [each for each in said if isinstance(each, PoseEstimate)], [e for e in said if isinstance(e, MapUpdate)]


def errors_m(poses, filmed):
    found_m = [pose.mission_from_camera.translation for pose in poses]
    return np.linalg.norm(np.subtract(found_m, [filmed.true[each.received_s][0].translation for each in poses]), axis=1)
