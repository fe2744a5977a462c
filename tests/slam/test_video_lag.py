import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.messages import Telemetry
from app.slam.metric.telemetry_log import TelemetryLog
from app.slam.metric.video_lag import VideoLag


def follow(yaw_rad, lag_s, start_s, read_yaw_rad=None):
    log = TelemetryLog()
    for time_s in np.arange(-5, 21, 0.1):
        read_rad = np.radians(np.round(np.degrees(2 + (read_yaw_rad or yaw_rad)(time_s))))
        log.add(Telemetry(time_s, read_rad, 0, 0, (0, 0, 0), 2.0, 2.0, 90, 60, True))
    lag = VideoLag(log, start_s)
    for time_s in np.arange(0, 20, 0.1):
        lag.add(time_s, yaw_rad(time_s - lag_s(time_s)), 2.0)
    return lag.lag_s


def weaving(time_s):
    return 0.15 * time_s + 0.3 * np.sin(time_s)


@settings(max_examples=10)
@given(st.floats(0.3, 1.0), st.floats(0.3, 2.8))
def test_a_change_of_lag_is_followed(before_s, after_s):
    assert abs(follow(weaving, lambda time_s: before_s if time_s < 10 else after_s, before_s) - after_s) < 0.1


def test_a_steady_turn_and_a_stuck_gyro_tell_nothing():
    assert abs(follow(lambda time_s: 0.2 * time_s, lambda _: 0.9, start_s=0.5) - 0.5) < 0.05
    assert follow(weaving, lambda _: 0.9, start_s=0.5, read_yaw_rad=lambda _: 0.0) == 0.5
