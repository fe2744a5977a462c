"""Fits the camera's path to GPS fixes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from app.capture.fixes import Fix
from app.geometry.arrays import Floats, Mask
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.pose import Pose, Similarity
from app.slam.placing.gps_path import east_north_m, steadier_heights_m
from app.slam.placing.scale import NoScale, Scale, independent_samples
from app.slam.upright import Up

_Z = np.array([0.0, 0.0, 1.0])
_FEWEST_FIXES = 3
_CELLS_ALONG_PATH = 100
_MOST_FIXES = 500
_TRIALS = 100
_OUTLIER_IN_MEDIANS = 4.0
_NEVER_AN_OUTLIER_M = 1.5
_USUAL_SCATTER_M = 1.5  # Counts as one more sample, since a few fixes can agree by luck.
_DRIFT_M = 0.2  # The part of a receiver's wandering that looks just like another scale, so that no fit reveals it.
_DRIFT_IN_STATED_ERROR = 0.25
_DRIFT_IN_SCATTERS = 1.7
_VERTICAL_DRIFT_RATIO = 3.0  # Of satellite altitude. A barometer drifts no more than the position.
_LEAST_SPREAD_IN_SCATTERS = 3.0
_MAX_DOUBT = 0.1
_MEASURED_UP_RAD = math.radians(2)


class Mirrored(NoScale):
    """The fixes are the path's mirror image, as when longitude and latitude are swapped."""


@dataclass(frozen=True, eq=False)
class Georeference:
    scale: Scale
    up: Up
    axes: Floats  # Rows are east, north and up in the map.
    anchor: Floats  # The middle of the path, in the map.
    anchor_m: Floats  # The same, east and north of `reference`.
    anchor_altitude_m: float | None
    reference: Takeoff
    fixes_used: int
    fixes_left_out: int

    def origin(self, mission_from_map: Similarity) -> Origin:
        """For a mission frame with these axes, whatever its scale."""
        anchor = mission_from_map.apply(self.anchor)
        longitude_deg, latitude_deg = self.reference.to_earth((self.anchor_m - anchor[:2])[None])[0].tolist()
        altitude_m = None if self.anchor_altitude_m is None else self.anchor_altitude_m - float(anchor[2])
        return Origin(longitude_deg, latitude_deg, self.reference.heading_deg, altitude_m)


def fit_gps(centres: Floats, fixes: Sequence[Fix], up: Up) -> Georeference:
    """`centres` are where the camera was in the map at each fix, in the order of time."""
    if len(fixes) < _FEWEST_FIXES or len(rows := _spread_out(centres)) < _FEWEST_FIXES:
        raise NoScale(f"Fewer than {_FEWEST_FIXES} of the placed pictures have a GPS position.")
    centres, fixes = centres[rows], [fixes[row] for row in rows]
    reference, level_m = east_north_m(fixes)
    heights_m, barometric = steadier_heights_m(centres, fixes)
    places_m = np.column_stack([level_m, heights_m])
    rough, kept = _consensus(centres, places_m, up)
    centres, places_m, fixes = centres[kept], places_m[kept], [fixes[row] for row in np.flatnonzero(kept)]
    anchor, misfits_m = centres.mean(axis=0), places_m - rough.apply(centres)
    spread_m = float(np.sqrt(np.var(rough.apply(centres)[:, :2], axis=0).sum()))
    scatter_m = _scatter_m(misfits_m[:, :2])
    if (rough.rotation @ up.direction)[2] < -0.5 and spread_m > scatter_m:
        raise Mirrored("The positions are a mirror image of the camera's path.")
    if spread_m < _LEAST_SPREAD_IN_SCATTERS * scatter_m:
        raise _too_rough(places_m, misfits_m)
    weights = _weights(misfits_m, fixes, barometric=barometric)
    fit, scale_doubt, found_up = _refined(rough, centres, np.nan_to_num(places_m), weights, up)
    if not scale_doubt <= _MAX_DOUBT:
        raise _too_rough(places_m, misfits_m)
    rises_m = (fit.apply(centres) - fit.apply(anchor))[:, 2]
    altitudes_m = [
        fix.altitude_m - rise for fix, rise in zip(fixes, rises_m, strict=True) if fix.altitude_m is not None
    ]
    return Georeference(
        Scale("gps", fit.scale, scale_doubt),
        found_up,
        fit.rotation,
        anchor,
        fit.apply(anchor)[:2],
        float(np.median(altitudes_m)) if altitudes_m else None,
        reference,
        int(kept.sum()),
        int((~kept).sum()),
    )


def _spread_out(centres: Floats) -> list[int]:
    """One row for each small cell that the path crosses, so that a long hover cannot outvote the flight."""
    cell = np.ptp(centres, axis=0).max() / _CELLS_ALONG_PATH + 1e-30
    rows = np.sort(np.unique(np.round(centres / cell), axis=0, return_index=True)[1])
    return rows[:: len(rows) // _MOST_FIXES + 1].tolist()


def _consensus(centres: Floats, places_m: Floats, up: Up) -> tuple[Similarity, Mask]:
    """A rough `earth_from_map`, and the fixes that agree with it."""
    random = np.random.default_rng(0)
    samples = [random.choice(len(centres), _FEWEST_FIXES, replace=False) for _ in range(_TRIALS)]
    fits = [fit for rows in samples for fit in _fits(centres[rows], places_m[rows], up)]
    strays_m = np.array([np.linalg.norm((places_m - fit.apply(centres))[:, :2], axis=1) for fit in fits])
    majority = min(len(centres) - 1, len(centres) // 2 + 2)  # Three fixes nearly always agree, so they count for two.
    best_m = strays_m[np.sort(strays_m, axis=1)[:, majority].argmin()]
    kept = best_m <= max(_outlier_limit_m(best_m), np.sort(best_m)[majority])

    def unlikeliness(fit: Similarity) -> float:
        misfits_m = np.nan_to_num(places_m[kept] - fit.apply(centres[kept]))
        return float(np.log(np.abs(misfits_m).mean(axis=0) + 0.05).sum())

    return min(_fits(centres[kept], places_m[kept], up), key=unlikeliness), kept


def _outlier_limit_m(strays_m: Floats) -> float:
    known_m = strays_m[np.isfinite(strays_m)]
    return max(_NEVER_AN_OUTLIER_M, _OUTLIER_IN_MEDIANS * float(np.median(known_m)) if len(known_m) else 0.0)


def _fits(centres: Floats, places_m: Floats, up: Up) -> list[Similarity]:
    """One that trusts the cameras' up, and one that takes from it only the roll about a straight path."""
    known = np.isfinite(places_m[:, 2])
    height_m = float(np.median(places_m[known, 2])) if known.any() else 0.0
    filled_m = np.where(np.isfinite(places_m), places_m, height_m)
    source, target_m = centres - centres.mean(axis=0), filled_m - filled_m.mean(axis=0)
    fits = []
    for pull, axes in ((1e3, 2), (0.01, 3)):
        agreement = (target_m * (np.arange(3) < axes)).T @ source
        left, _, right = np.linalg.svd(
            agreement + (pull * np.linalg.norm(agreement) + 1e-30) * np.outer(_Z, up.direction)
        )
        rotation = left * (1.0, 1.0, np.sign(np.linalg.det(left @ right))) @ right
        turned = source @ rotation.T
        scale = max(1e-30, np.sum((turned * target_m)[:, :axes]) / (np.sum(turned[:, :axes] ** 2) + 1e-30))
        shift_m = filled_m.mean(axis=0) - scale * rotation @ centres.mean(axis=0)
        if known.any():
            shift_m[2] = np.median((places_m - scale * centres @ rotation.T)[known, 2])
        fits.append(Similarity(float(scale), rotation, shift_m))
    return fits


def _scatter_m(misfits_m: Floats) -> float:
    """Along one axis. The fit has used up about two samples of each."""
    return math.sqrt(
        (np.sum(misfits_m**2) + _USUAL_SCATTER_M**2) / (max(0, misfits_m.size - 2 * misfits_m.shape[1]) + 1)
    )


def _too_rough(places_m: Floats, misfits_m: Floats) -> NoScale:
    span_m, stray_m = np.linalg.norm(np.ptp(places_m[:, :2], axis=0)), np.linalg.norm(misfits_m[:, :2], axis=1).mean()
    return NoScale(
        f"The positions span {span_m:.1f} m and miss the camera's path by {stray_m:.1f} m: too rough a ruler."
    )


def _weights(misfits_m: Floats, fixes: Sequence[Fix], *, barometric: bool) -> Floats:
    """For each coordinate of each fix. A barometer means a drone, whose other sensors steady its GPS."""
    stated_m = [fix.error_m for fix in fixes if fix.error_m]
    drift_m = _DRIFT_IN_STATED_ERROR * float(np.median(stated_m)) if stated_m else _DRIFT_M
    if not barometric:  # The slower the wandering, the more of it the fit takes for the path.
        slowness = 1 / math.sqrt(independent_samples(misfits_m[:, :2]))
        drift_m = max(drift_m, _DRIFT_IN_SCATTERS * slowness * _scatter_m(misfits_m[:, :2]))
    weights = np.zeros_like(misfits_m)
    weights[:, :2] = _weight(misfits_m[:, :2], drift_m)
    if (level := np.abs(misfits_m[:, 2]) <= _outlier_limit_m(np.abs(misfits_m[:, 2]))).any():
        weights[level, 2] = _weight(misfits_m[level, 2:], drift_m * (1 if barometric else _VERTICAL_DRIFT_RATIO))
    return weights


def _weight(misfits_m: Floats, drift_m: float) -> float:
    """Such that all the fixes together claim no more than they know."""
    together_m = math.hypot(_scatter_m(misfits_m) / math.sqrt(independent_samples(misfits_m)), drift_m)
    return 1 / (together_m * math.sqrt(len(misfits_m)))


def _refined(
    rough: Similarity, centres: Floats, places_m: Floats, weights: Floats, up: Up
) -> tuple[Similarity, float, Up]:
    """Weighs position, height and the cameras' up against each other. Gives the doubt of the scale too."""
    anchor = centres.mean(axis=0)

    def similarity(change: Floats) -> Similarity:
        scale, rotation = rough.scale * math.exp(change[6]), Pose.from_turn(change[:3], _Z).rotation @ rough.rotation
        return Similarity(scale, rotation, rough.apply(anchor) + change[3:6] - scale * rotation @ anchor)

    def misfits(change: Floats, doubt_rad: float) -> Floats:
        fit = similarity(change)
        tilt = (fit.rotation @ up.direction - _Z) / doubt_rad
        return np.concatenate([((fit.apply(centres) - places_m) * weights).ravel(), 1e-6 * change, tilt])

    solution = least_squares(misfits, np.zeros(7), args=(up.doubt_rad,))
    if np.linalg.norm(solution.fun[-3:]) > 3:  # The guess took a wall for the ground, or the like.
        solution = least_squares(misfits, solution.x, args=(1.0,))
    fit, by_gps = similarity(solution.x), solution.jac[:-3]
    variances, gps_variances = (np.diag(np.linalg.inv(each.T @ each)) for each in (solution.jac, by_gps))
    measured = 0 < gps_variances[:2].sum() < _MEASURED_UP_RAD**2
    found_up = Up(fit.rotation[2], math.sqrt(variances[:2].sum()), None if measured else up.guessed_from)
    return fit, math.sqrt(variances[6]), found_up
