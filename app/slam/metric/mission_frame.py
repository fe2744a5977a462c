"""Ties a flight's map to the mission frame, by what the drone measured while it filmed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.geodesy import Origin
from app.geometry.pose import Pose, Similarity
from app.messages import MappingStarted, ScaleSource
from app.slam.in_flight.sway import height_over_growth_m
from app.slam.in_flight.working_map import Seen, WorkingMap
from app.slam.metric.fit import Evidence, MetricFit, fit_mission_frame, nominal_up
from app.slam.metric.gps_frame import GpsFit, Probe, best_fit, fit_strides, origin_of
from app.slam.metric.mounting import mounting_at, steadied, tilt_from_climb_rad
from app.slam.metric.telemetry_log import TelemetryLog, match

_ENOUGH = 0.5, 0.2  # Metres climbed, and the share of the reading that the video may leave unexplained.
_ENOUGH_IF_RAGGED = 1.15, 0.3
_LEVELLED_S, _LEVELLED_SHARE = 0.7, 0.08
_OPENING_FRAMES = 600  # How far back the climb is looked for.
_PROBE_EVERY_S, _PROBE_EVERY_M = 0.5, 0.02  # Often in a climb, which tells most of the scale.
_READING_EVERY_S = 0.1
_FEW_PROBES = 100  # So many are placed afresh at each fit.
_MOST_LANDMARKS = 6000
_CLIMB_DOUBT = 0.1  # Of a scale from the opening climb alone.


@dataclass
class Footing:
    """It lasts from one flight to the next, so that all share the first one's frame."""

    scale_source: ScaleSource
    first_name: str  # The frame over the take-off point.
    first_height_m: float
    first_yaw_rad: float
    lag_s: float  # The video's, as last known.
    ranges_m: dict[str, float] = field(default_factory=dict)  # Down from some of the frames, by their names.
    first_place_m: tuple[float, float] = (0.0, 0.0)
    probes: dict[str, Probe] = field(default_factory=dict)  # Of a drone with GPS, as is all the rest.
    mountings_rad: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    fixed_tilt_rad: float | None = None  # With no gimbal, as the opening climb showed it.
    x_axis_rad: float = 0.0  # Counter-clockwise from east, by the compass.
    is_by_gps: bool = False  # The map is turned until that bearing is true.

    def __post_init__(self) -> None:
        self.probes = {name: Probe(*probe) for name, probe in self.probes.items()}  # JSON holds them as lists.


class MissionFrame:
    def __init__(self, working: WorkingMap, log: TelemetryLog, tilt_down_rad: float, footing: Footing) -> None:
        self._working, self._log, self.footing = working, log, footing
        self.tilt_down_rad = tilt_down_rad if footing.fixed_tilt_rad is None else footing.fixed_tilt_rad
        self._probed_s = self._probed_m = self._located_s = -math.inf

    @classmethod
    def from_climb(
        cls, working: WorkingMap, log: TelemetryLog, tilt_down_rad: float, started: MappingStarted
    ) -> MissionFrame | None:
        """Moves the map into metres, once the video shows a climb that the drone also measured."""
        sightings = working.frames()
        recent = sightings[-_OPENING_FRAMES:]
        recent = recent[:: len(recent) // 30 + 1]
        poses = [working.place(seen.name, with_care=True) for seen in recent]
        hovering = log.reading(started.stamp_s)
        is_fixed = hovering is not None and hovering.gimbal_down_rad is None
        fixed_tilt_rad = tilt_from_climb_rad(poses[0], poses[-1], tilt_down_rad) if is_fixed else None
        first_tilt_rad = log.tilt_down_rad(
            recent[0].stamp_s, tilt_down_rad if fixed_tilt_rad is None else fixed_tilt_rad
        )
        heights = np.array([pose.translation for pose in poses]) @ nominal_up(poses[0], first_tilt_rad)
        received_s = np.array([seen.stamp_s for seen in recent])
        by_range = match(log.range_m, received_s, heights)
        climb = by_range or match(log.height_m, received_s, heights)
        is_ragged = height_over_growth_m(log.range_m, received_s[-1]) is not None
        if is_ragged and np.ptp(heights[received_s > received_s[-1] - _LEVELLED_S]) > _LEVELLED_SHARE * np.ptp(heights):
            return None  # Through such noise, only both ends of the climb tell the lag from the scale.
        span_m, unexplained = _ENOUGH_IF_RAGGED if is_ragged else _ENOUGH
        if climb is None or climb.gain <= 0 or climb.span < span_m or climb.unexplained > unexplained:
            return None
        filmed_s = np.array([seen.stamp_s for seen in sightings]) - climb.lag_s
        yaws_rad, ranges_m = log.yaw_rad.at(filmed_s), log.range_m.at(filmed_s)
        first = int(np.isnan(yaws_rad).argmin())
        x_m, y_m, z_m = started.place_m or (0.0, 0.0, log.height_m.at(filmed_s)[first])
        height_m = float(np.nan_to_num(ranges_m[first], nan=z_m))
        source: ScaleSource = "range" if by_range else "odometry"
        yaw_rad = float(yaws_rad[first]) - started.takeoff_yaw_rad
        footing = Footing(source, sightings[first].name, height_m, yaw_rad, climb.lag_s, first_place_m=(x_m, y_m))
        footing.fixed_tilt_rad, footing.x_axis_rad = fixed_tilt_rad, started.takeoff_yaw_rad
        footing.is_by_gps = started.is_by_gps
        frame = cls(working, log, tilt_down_rad, footing)
        for seen in sightings:
            frame.probe(seen)
        working.move(Similarity(climb.gain, np.eye(3), np.zeros(3)))
        working.move(frame.fit().mission_from_map)
        working.fix()
        return frame

    def probe(self, seen: Seen) -> None:
        """Notes what the drone measured at a frame of this flight, if that adds anything."""
        footing, filmed_s = self.footing, seen.stamp_s - self.footing.lag_s
        range_m = float(self._log.range_m.at(np.array([filmed_s]))[0])
        has_changed, since_s = abs(range_m - self._probed_m) >= _PROBE_EVERY_M, seen.stamp_s - self._probed_s
        is_due = since_s >= (_READING_EVERY_S if has_changed else _PROBE_EVERY_S)
        if is_due and math.isfinite(range_m):
            self._probed_s, self._probed_m = seen.stamp_s, range_m
            footing.ranges_m[seen.name] = range_m
        if (reading := self._log.reading(filmed_s)) is None:
            return
        if (fix := reading.fix) and seen.stamp_s - self._located_s >= _PROBE_EVERY_S:
            self._located_s, (east_m, north_m, up_m) = seen.stamp_s, self._log.flown_m(filmed_s).tolist()
            place = fix.longitude_deg, fix.latitude_deg, fix.altitude_m, fix.error_m
            footing.probes[seen.name] = Probe(filmed_s, east_m, north_m, up_m, *place)
        if seen.name in footing.probes or seen.name in footing.ranges_m or seen.name == footing.first_name:
            footing.mountings_rad[seen.name] = mounting_at(reading, self.tilt_down_rad)

    def fit(self, with_care: bool = False) -> MetricFit:
        by_ground, places_m = self._fit_by_ground(with_care)
        return self._with_gps(by_ground, fit_strides(places_m, list(self.footing.probes.values())))

    def settle(self) -> tuple[MetricFit, Origin | None]:
        """Moves the finished map for the last time, and places it on the Earth if the drone had GPS."""
        footing, (by_ground, places_m) = self.footing, self._fit_by_ground(with_care=True)
        probes = list(footing.probes.values())
        by_gps = best_fit(places_m, probes) if probes else None
        fit = self._with_gps(by_ground, by_gps)
        self._working.move(fit.mission_from_map)
        if not probes:
            return fit, None
        moved = fit.mission_from_map @ by_ground.mission_from_map.inverse()
        turn_rad = math.atan2(moved.rotation[1, 0], moved.rotation[0, 0])
        by_gps = by_gps and replace(by_gps, x_axis_rad=by_gps.x_axis_rad - turn_rad)
        return fit, origin_of(moved.apply(places_m), probes, footing.x_axis_rad - turn_rad, by_gps)

    def _fit_by_ground(self, with_care: bool) -> tuple[MetricFit, Floats]:
        """And where that puts the camera at each probe."""
        working, footing = self._working, self.footing
        names = list(dict.fromkeys([*footing.ranges_m, *footing.probes]))
        poses = {name: self._steady_pose(name, with_care or len(names) <= _FEW_PROBES) for name in names}
        fit = fit_mission_frame(
            Evidence(
                [self._steady_pose(footing.first_name, with_care=True), *poses.values()],
                np.array([np.nan, *(footing.ranges_m.get(name, np.nan) for name in names)]),
                working.landmarks(_MOST_LANDMARKS),
                footing.first_height_m,
                footing.first_yaw_rad,
                self.tilt_down_rad,
            )
        )
        shift = Similarity(1.0, np.eye(3), np.append(footing.first_place_m, 0.0))
        places = np.reshape([poses[name].translation for name in footing.probes], (-1, 3))
        mission_from_map = shift @ fit.mission_from_map
        return replace(fit, mission_from_map=mission_from_map), mission_from_map.apply(places)

    def _steady_pose(self, name: str, with_care: bool) -> Pose:
        pose, mounting_rad = self._working.place(name, with_care), self.footing.mountings_rad.get(name)
        return steadied(pose, mounting_rad, self.tilt_down_rad) if mounting_rad else pose

    def _with_gps(self, by_ground: MetricFit, by_gps: GpsFit | None) -> MetricFit:
        """The surer scale counts. Both it and the turn leave the first frame where it is."""
        footing = self.footing
        if by_gps is None:
            return by_ground
        is_surer = by_gps.scale_doubt < (by_ground.scale_doubt or _CLIMB_DOUBT)
        if is_surer or by_ground.scale_doubt:
            footing.scale_source = "gps" if is_surer else "range"
        scale, doubt = (by_gps.scale, by_gps.scale_doubt) if is_surer else (1.0, by_ground.scale_doubt)
        turn_rad = by_gps.off_compass_rad(footing.x_axis_rad) if footing.is_by_gps else 0.0
        rotation = Pose.from_turn((0.0, 0.0, turn_rad), np.zeros(3)).rotation
        first_m = np.append(footing.first_place_m, footing.first_height_m)
        change = Similarity(scale, rotation, first_m - scale * rotation @ first_m)
        return MetricFit(change @ by_ground.mission_from_map, doubt)
