"""Turns GPS fixes into a path in metres that can be laid on the camera's."""

from collections.abc import Mapping, Sequence

import numpy as np

from app.capture.fixes import Fix
from app.geometry.arrays import Floats
from app.geometry.geodesy import Takeoff

_EAST_DEG = 90.0
_MOST_FIXES = 2000
_FEWEST_TO_COMPARE = 8
_LONGEST_LAG_S = 1.0


def east_north_m(fixes: Sequence[Fix]) -> tuple[Takeoff, Floats]:
    """Round the most central fix. Directions are compared, not degrees, which jump at the 180th meridian."""
    lon_lat_deg = np.array([(fix.longitude_deg, fix.latitude_deg) for fix in fixes])
    longitude, latitude = np.radians(lon_lat_deg).T
    normals = np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    middle = fixes[np.linalg.norm(normals - np.median(normals, axis=0), axis=1).argmin()]
    reference = Takeoff(middle.longitude_deg, middle.latitude_deg, _EAST_DEG)
    return reference, reference.to_mission(lon_lat_deg)


def steadier_heights_m(centres: Floats, fixes: Sequence[Fix]) -> tuple[Floats, bool]:
    """And whether they are barometric. Those are the steadier, unless they count from different take-offs."""
    heights_m, altitudes_m = np.array([(fix.height_m, fix.altitude_m) for fix in fixes], dtype=float).T
    known = np.isfinite(heights_m) & np.isfinite(altitudes_m)
    barometric = np.isfinite(heights_m).mean() > 0.5
    if barometric and known.sum() >= _FEWEST_TO_COMPARE and np.ptp(altitudes_m[known]) > 0:
        barometric = (
            _unexplained_m(centres[known], heights_m[known])
            <= 2 * _unexplained_m(centres[known], altitudes_m[known]) + 0.1
        )
    return (heights_m if barometric else altitudes_m), bool(barometric)


def in_step(times_s: Floats, centres: Floats, fixes: Mapping[float, Fix]) -> tuple[Floats, list[Fix]]:
    """The camera's position at each fix of a video. A fix that is noted once a second may be a second early or late."""
    stamps_s = np.array(list(fixes))[:: len(fixes) // _MOST_FIXES + 1]
    after = np.searchsorted(times_s, stamps_s).clip(1, len(times_s) - 1)
    stamps_s = stamps_s[
        np.maximum(np.abs(times_s[after] - stamps_s), np.abs(stamps_s - times_s[after - 1])) <= _LONGEST_LAG_S
    ]
    chosen = [fixes[stamp_s] for stamp_s in stamps_s.tolist()]
    lags_s = np.linspace(-_LONGEST_LAG_S, _LONGEST_LAG_S, 21)
    paths = [np.column_stack([np.interp(stamps_s + lag_s, times_s, axis) for axis in centres.T]) for lag_s in lags_s]
    if len(chosen) < _FEWEST_TO_COMPARE:
        return paths[len(paths) // 2], chosen
    _, places_m = east_north_m(chosen)
    away_m = np.linalg.norm(places_m, axis=1)
    near = away_m <= 10 * np.percentile(away_m, 80)
    misfits_m = np.array([_unexplained_m(path[near], places_m[near]) for path in paths])
    return paths[int(np.argmin(misfits_m * (1 + 0.2 * np.abs(lags_s))))], chosen


def _unexplained_m(centres: Floats, values_m: Floats) -> float:
    terms = np.column_stack([centres, np.ones(len(centres))])
    return float(np.mean(np.abs(values_m - terms @ np.linalg.lstsq(terms, values_m)[0])))
