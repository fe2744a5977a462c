"""Scale from a log: the drone's climbs against the camera's, and its downward range against the ground as seen."""

import math
from dataclasses import dataclass

import numpy as np

from app.capture.flight_log import FlightLog
from app.geometry.arrays import Floats, Ints
from app.geometry.pose import Pose, Similarity, camera_yaw_rad
from app.mapping.sparse_map import SparseMap
from app.messages import ScaleSource
from app.slam.metric.fit import Evidence, fit_mission_frame
from app.slam.placing.scale import NoScale, Scale, independent_samples
from app.slam.upright import Up, landmarks, level_axes, looking_ahead, usual_depth

_MOST_FRAMES = 300
_FEWEST_FRAMES = 8
_LONGEST_LAG_S = 3.0
_OFFSET_STEP_S = 0.05
_MOST_OFFSETS = 12_000
_LEAST_OVERLAP = 0.6
_LEAST_TURN_RAD = math.radians(25)
_MAX_YAW_MISFIT_RAD = math.radians(8)
_YAW_DRIFT = 0.08  # Of the turn.
_LEAST_CLIMB_M = 0.25
_MAX_UNEXPLAINED = 0.3
_RIVAL_MISFIT_RATIO = 1.3
_SENSOR_DOUBT: dict[ScaleSource, float] = {"range": 0.02, "odometry": 0.05}
_MAX_HEIGHT_IN_DEPTHS = 3.0
_FLOOR_IN_RANGES = 0.04  # Half of its thickness.
_LEAST_ON_FLOOR = 0.15  # Of the landmarks.
_MAX_RANGE_MISFIT = 0.06
_MAX_DOUBT = 0.15


@dataclass(frozen=True, eq=False)
class _Path:
    """Some of the placed frames, with z roughly up."""

    times_s: Floats
    poses: list[Pose]
    up_doubt_rad: float

    @property
    def centres(self) -> Floats:
        centres = np.array([pose.translation for pose in self.poses])
        return centres - centres.mean(axis=0)


def fit_log(sparse: SparseMap, log: FlightLog, up: Up) -> tuple[Scale, Up]:
    """A steady climb past a wall looks like level flight over the ground, so the log may overrule the guess of up."""
    try:
        return _fit_log(sparse, log, up)
    except NoScale:
        scale, up = _fit_log(sparse, log, looking_ahead(sparse))
        # A barometer that drifts in level flight fits too, but makes the scene tiny.
        highest_m = np.nanmax(np.abs([*log.range_m, *log.height_m]))
        if highest_m > _MAX_HEIGHT_IN_DEPTHS * scale.metres_per_unit * usual_depth(sparse):
            raise
        return scale, up


def _fit_log(sparse: SparseMap, log: FlightLog, up: Up) -> tuple[Scale, Up]:
    axes = level_axes(sparse, up)
    indices = sorted(index for index in map(int, sparse.frame_poses) if index < len(log.frame_times_s))
    indices = indices[:: len(indices) // _MOST_FRAMES + 1]
    if len(indices) < _FEWEST_FRAMES:
        raise NoScale("The log covers too few of the placed frames.")
    poses = [Similarity(1.0, axes, np.zeros(3)).move(sparse.frame_poses[str(index)]) for index in indices]
    path = _Path(log.frame_times_s[indices], poses, up.doubt_rad)
    moments_s = _by_yaw(log, path, path.times_s + _offsets_s(log, path)[:, None])
    ranges_m, heights_m = (_sampled(log.times_s, values, moments_s) for values in (log.range_m, log.height_m))
    climbs = [
        climb
        for climb in (
            _fit_climb("range", ranges_m, log.range_m, path),
            _fit_climb("odometry", heights_m, log.height_m, path),
        )
        if climb
    ]
    best = min(climbs, key=lambda climb: climb.scale.doubt, default=None)
    scales = [best.scale] if best else []
    if ground := _fit_ground(ranges_m[[best.row]] if best else ranges_m, path, landmarks(sparse) @ axes.T, best):
        scales.append(ground)
    scale = min(scales, key=lambda each: each.doubt, default=None)
    if scale is None or scale.doubt > _MAX_DOUBT:
        raise NoScale("The log's heights do not rise and fall with the camera, or too little to measure.")
    return scale, Up(best.up @ axes, up.doubt_rad, up.guessed_from) if best else up


def fit_heights(sparse: SparseMap, centres: Floats, heights_m: Floats, up: Up) -> Scale | None:
    """For barometric heights that are known at each of `centres`."""
    axes = level_axes(sparse, up)
    path = _Path(np.zeros(len(centres)), [Pose(np.eye(3), axes @ centre) for centre in centres], up.doubt_rad)
    climb = _fit_climb("odometry", heights_m[None], heights_m, path) if len(centres) >= _FEWEST_FRAMES else None
    return climb.scale if climb and climb.scale.doubt <= _MAX_DOUBT else None


def _offsets_s(log: FlightLog, path: _Path) -> Floats:
    """What may have to be added to a frame's time to give the log's."""
    if log.shares_clock:
        return np.arange(-_LONGEST_LAG_S, _LONGEST_LAG_S, _OFFSET_STEP_S / 2)
    first_s, last_s = log.times_s[0] - path.times_s[-1], log.times_s[-1] - path.times_s[0]
    return np.linspace(first_s, last_s, min(_MOST_OFFSETS, round((last_s - first_s) / _OFFSET_STEP_S) + 2))


def _sampled(times_s: Floats, values: Floats, moments_s: Floats) -> Floats:
    """NaN outside the log, and in its gaps."""
    times_s, values = times_s[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 2:
        return np.full(moments_s.shape, np.nan)
    steps_s = np.diff(times_s)
    in_gap = (steps_s > max(0.5, 2 * float(np.median(steps_s))))[
        np.searchsorted(times_s, moments_s).clip(1, len(steps_s)) - 1
    ]
    return np.where(in_gap, np.nan, np.interp(moments_s, times_s, values, left=np.nan, right=np.nan))


def _overlapping(readings: Floats) -> Ints:
    counts = np.isfinite(readings).sum(axis=1)
    return np.flatnonzero(counts >= max(_FEWEST_FRAMES, _LEAST_OVERLAP * counts.max()))


def _by_yaw(log: FlightLog, path: _Path, moments_s: Floats) -> Floats:
    """Each row is one way to lay the frames on the log. If the drone turned, only those in which both turn alike."""
    seen_rad, known = np.unwrap([camera_yaw_rad(pose) for pose in path.poses]), np.isfinite(log.yaw_rad)
    if np.ptp(seen_rad) < _LEAST_TURN_RAD or len(np.unique(log.yaw_rad[known])) < _FEWEST_FRAMES:
        return moments_s
    logged_rad = _sampled(log.times_s[known], np.unwrap(log.yaw_rad[known]), moments_s)
    rows = _overlapping(logged_rad)
    misfits_rad = np.min([np.nanstd(logged_rad[rows] + sign * seen_rad, axis=1) for sign in (1, -1)], axis=0)
    turn_rad = float(np.std(seen_rad))
    limit_rad = min(_MAX_YAW_MISFIT_RAD + _YAW_DRIFT * turn_rad, turn_rad / 2)
    if not len(rows) or misfits_rad.min() > limit_rad:
        raise NoScale("The log's yaw does not turn with the camera.")
    return moments_s[rows[misfits_rad <= _RIVAL_MISFIT_RATIO * misfits_rad.min() + math.radians(1)]]


@dataclass(frozen=True, eq=False)
class _Climb:
    scale: Scale
    up: Floats
    row: int  # The best way to lay the frames on the log.


def _fit_climb(source: ScaleSource, readings_m: Floats, logged_m: Floats, path: _Path) -> _Climb | None:
    """A reading is `slope @ centre` plus a constant. The slope's length is the scale, and it points up."""
    terms = np.column_stack([path.centres, np.ones(len(path.poses))])
    rows = _overlapping(readings_m)
    rows = rows[np.nanmax(readings_m[rows], axis=1) - np.nanmin(readings_m[rows], axis=1) >= _LEAST_CLIMB_M]
    if not len(rows):
        return None
    known, values_m = np.isfinite(readings_m[rows]), np.nan_to_num(readings_m[rows])
    stiffness = len(terms) * (0.1 * np.std(terms[:, 2]) / path.up_doubt_rad) ** 2
    normal = (known @ np.einsum("ni,nj->nij", terms, terms).reshape(-1, 16)).reshape(-1, 4, 4)
    normal += np.diag([stiffness, stiffness, 0, 0]) + 1e-12 * np.trace(normal, axis1=1, axis2=2)[
        :, None, None
    ] * np.eye(4)
    slopes = np.linalg.solve(normal, (values_m @ terms)[..., None])[..., 0]
    spreads_m = np.nanmean(np.abs(readings_m[rows] - np.nanmean(readings_m[rows], axis=1, keepdims=True)), axis=1)
    misfits = np.nanmean(np.abs(readings_m[rows] - slopes @ terms.T), axis=1) / spreads_m
    misfits = np.where(slopes[:, 2] > 0, (misfits + 0.02) / known.mean(axis=1), np.inf)
    best = int(misfits.argmin())
    if not np.isfinite(misfits[best]):
        return None
    values_m, terms = values_m[best, known[best]], terms[known[best]]
    slope, doubt, scatter_m = _robust_slope(terms, values_m, slopes[best], path.up_doubt_rad)
    upright_enough = math.cos(3 * path.up_doubt_rad)
    if scatter_m > _MAX_UNEXPLAINED * np.std(terms[:, :3] @ slope) or slope[2] <= upright_enough * np.linalg.norm(
        slope
    ):
        return None
    # Another part of the log may fit as well, with another scale.
    rivals = slopes[misfits <= _RIVAL_MISFIT_RATIO * misfits[best], 2]
    step_m = np.diff(np.unique(logged_m[np.isfinite(logged_m)])).min()
    rounding = (step_m if step_m < np.ptp(values_m) / 2 else 0.0) / math.sqrt(6) / np.ptp(values_m)
    doubt = math.hypot(doubt, np.ptp(np.log(rivals)) / 3, rounding, _SENSOR_DOUBT[source])
    length = float(np.linalg.norm(slope))
    return _Climb(Scale(source, length, doubt), slope / length, int(rows[best]))


def _robust_slope(terms: Floats, values_m: Floats, start: Floats, up_doubt_rad: float) -> tuple[Floats, float, float]:
    """With its doubt as a share, and the readings' scatter. Furniture under a range finder is left out."""
    solution = start
    for _ in range(10):
        misfits_m = values_m - terms @ solution
        scatter_m = 1.25 * float(np.mean(np.abs(misfits_m).clip(max=4 * np.median(np.abs(misfits_m)) + 0.03))) + 1e-3
        weights = 1 / (1 + (misfits_m / (3 * scatter_m)) ** 2) ** 2
        weights *= independent_samples(weights * misfits_m) / len(terms) / scatter_m**2
        stiffness = 1 / (np.linalg.norm(solution[:3]) * up_doubt_rad + 1e-12) ** 2
        covariance = np.linalg.inv(terms.T * weights @ terms + stiffness * np.diag([1, 1, 1e-9, 0]))
        solution = covariance @ terms.T @ (weights * values_m)
    slope = solution[:3]
    return slope, math.sqrt(abs(slope @ covariance[:3, :3] @ slope)) / float(slope @ slope + 1e-30), scatter_m


def _fit_ground(ranges_m: Floats, path: _Path, points: Floats, climb: _Climb | None) -> Scale | None:
    """Needs no climb, only flat ground in view. The ways to lay the frames on the log must agree on the range."""
    ranges_m = ranges_m[_overlapping(ranges_m)]
    if not len(ranges_m):
        return None
    usual_m = np.nanmedian(ranges_m, axis=1)
    chosen_m = ranges_m[np.argsort(usual_m)[len(usual_m) // 2]]
    above = np.array([pose.translation[2] for pose in path.poses]) - np.percentile(points[:, 2], 5)
    if above.min() <= 0 and climb is None:
        return None
    rough = climb.scale.metres_per_unit if climb else float(np.nanmedian(chosen_m / above))
    metric = Similarity(rough, np.eye(3), np.zeros(3))
    tilt_rad = float(np.mean([-math.asin(np.clip(pose.rotation[2, 2], -1, 1)) for pose in path.poses]))
    fit = fit_mission_frame(Evidence(list(map(metric.move, path.poses)), chosen_m, rough * points, 0.0, 0.0, tilt_rad))
    if fit.scale_doubt is None:
        return None
    eyes_m = fit.mission_from_map.apply(rough * np.array([pose.translation for pose in path.poses]))[:, 2]
    floors_m, reach_m = eyes_m - chosen_m, float(np.nanmedian(chosen_m))
    over_floor_m = fit.mission_from_map.apply(rough * points)[:, 2] - np.nanmedian(floors_m)
    if np.mean(np.abs(over_floor_m) < _FLOOR_IN_RANGES * reach_m) < _LEAST_ON_FLOOR:
        return None
    if climb and abs(math.log(fit.mission_from_map.scale)) > 3 * math.hypot(climb.scale.doubt, fit.scale_doubt):
        return None
    # A range that does not follow the camera's height is another flight's, or is over something else.
    misfit = float(np.nanpercentile(np.abs(floors_m - np.nanmedian(floors_m)), 80)) / reach_m
    if climb is None and misfit > _MAX_RANGE_MISFIT:
        return None
    doubt = math.hypot(fit.scale_doubt, np.std(np.log(usual_m)), _SENSOR_DOUBT["range"], misfit)
    return Scale("range", rough * fit.mission_from_map.scale, doubt)
