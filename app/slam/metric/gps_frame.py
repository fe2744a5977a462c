"""What a drone's GPS says of its map: the scale, the true heading, and the place on the Earth.

A receiver's position wanders by metres, while its velocity is good to centimetres a second. So scale and heading come
from strides of a few seconds, unless the fixes are the better ruler, as with RTK.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.capture.fixes import Fix
from app.geometry.arrays import Floats
from app.geometry.geodesy import Origin
from app.geometry.pose import wrap_rad
from app.slam.placing.gps import fit_gps
from app.slam.placing.gps_path import east_north_m
from app.slam.placing.scale import NoScale
from app.slam.upright import Up

_STRIDE = 6  # Probes.
_LONGEST_STRIDE_S, _SHORTEST_STRIDE_M, _FEWEST_STRIDES = 8.0, 0.8, 6
_STRIDE_NOISE_M, _LEAST_DOUBT = 0.1, 0.005
_SIGMAS_PER_MAD = 1.48
_COMPASS_RAD, _UP_DOUBT_RAD = math.radians(5), math.radians(0.5)


class Probe(NamedTuple):
    """What the drone measured when a frame was filmed."""

    stamp_s: float
    east_m: float  # This and the next two add up its velocity, from anywhere.
    north_m: float
    up_m: float
    longitude_deg: float
    latitude_deg: float
    altitude_m: float
    error_m: float


@dataclass(frozen=True)
class GpsFit:
    scale: float  # Metres for each of the map's.
    scale_doubt: float
    x_axis_rad: float  # Counter-clockwise from true east.
    x_axis_doubt_rad: float

    def off_compass_rad(self, compass_rad: float) -> float:
        """By how much the map's x axis lies to the left of where the compass put it, as far as that is sure."""
        return wrap_rad(self.x_axis_rad - compass_rad) / (1 + (self.x_axis_doubt_rad / _COMPASS_RAD) ** 2)


def fit_strides(places_m: Floats, probes: Sequence[Probe]) -> GpsFit | None:
    """`places_m` are where a level map has the camera at each probe."""
    if len(probes) < _STRIDE + _FEWEST_STRIDES:
        return None
    measured = np.array(probes)[:, :4]
    seen_m, strides = places_m[_STRIDE:] - places_m[:-_STRIDE], measured[_STRIDE:] - measured[:-_STRIDE]
    lengths_m = np.linalg.norm(strides[:, 1:], axis=1)
    usable = (strides[:, 0] > 0) & (strides[:, 0] < _LONGEST_STRIDE_S) & (lengths_m > _SHORTEST_STRIDE_M)
    if usable.sum() < _FEWEST_STRIDES:
        return None
    seen_m, flown_m, lengths_m = seen_m[usable], strides[usable, 1:], lengths_m[usable]
    ratios = np.linalg.norm(seen_m, axis=1) / lengths_m
    strays = np.abs(ratios / (np.median(ratios) + 1e-9) - 1)
    spread = _SIGMAS_PER_MAD * float(np.median(strays))
    kept = strays <= 3 * spread + _LEAST_DOUBT
    seen_m, flown_m, lengths_m = seen_m[kept], flown_m[kept], lengths_m[kept]
    if not (seen_length_m := float(np.linalg.norm(seen_m, axis=1).sum())):
        return None
    level_m = flown_m[:, :2] @ [1, 1j]
    level_reach_m = float(np.linalg.norm(level_m)) / math.sqrt(_STRIDE) + 1e-9  # Strides overlap.
    return GpsFit(
        float(lengths_m.sum()) / seen_length_m,
        math.hypot(max(spread, _STRIDE_NOISE_M / lengths_m.mean()) * math.sqrt(_STRIDE / len(seen_m)), _LEAST_DOUBT),
        float(np.angle(np.sum(level_m * np.conj(seen_m[:, :2] @ [1, 1j])))),
        math.hypot(_STRIDE_NOISE_M / level_reach_m, _LEAST_DOUBT),
    )


def best_fit(places_m: Floats, probes: Sequence[Probe]) -> GpsFit | None:
    """By the strides or by the fixes, whichever is surer."""
    fits = [fit_strides(places_m, probes)]
    with suppress(NoScale):
        found = fit_gps(places_m, _fixes(probes), Up(np.array([0.0, 0.0, 1.0]), _UP_DOUBT_RAD, None))
        x_axis_rad = math.atan2(found.axes[1, 0], found.axes[0, 0])
        fits.append(GpsFit(found.scale.metres_per_unit, found.scale.doubt, x_axis_rad, found.scale.doubt))
    return min(filter(None, fits), key=lambda fit: fit.scale_doubt, default=None)


def origin_of(places_m: Floats, probes: Sequence[Probe], compass_rad: float, fit: GpsFit | None) -> Origin:
    """Its error is that of a place on the path, which is where the model is."""
    x_axis_rad = compass_rad + (fit.off_compass_rad(compass_rad) if fit else 0.0)
    doubt_rad = min(fit.x_axis_doubt_rad, _COMPASS_RAD) if fit else _COMPASS_RAD
    reference, by_gps_m = east_north_m(_fixes(probes))
    level_m = places_m[:, :2] @ [1, 1j] * np.exp(1j * x_axis_rad)
    origins_m = by_gps_m - np.column_stack([level_m.real, level_m.imag])
    origin_m = np.median(origins_m, axis=0)
    longitude_deg, latitude_deg = reference.to_earth(origin_m[None])[0].tolist()
    stray_m = float(np.median(np.linalg.norm(origins_m - origin_m, axis=1)))
    stated_m = float(np.median([probe.error_m for probe in probes]))
    return Origin(
        longitude_deg,
        latitude_deg,
        (90 - math.degrees(x_axis_rad)) % 360,
        float(np.median([probe.altitude_m for probe in probes] - places_m[:, 2])),
        math.hypot(max(stated_m, stray_m), doubt_rad * float(np.std(level_m))),
    )


def _fixes(probes: Sequence[Probe]) -> list[Fix]:
    """An autopilot's altitude is steadied by its barometer, so it serves as the height too."""
    return [
        Fix(each.longitude_deg, each.latitude_deg, each.altitude_m, each.altitude_m, each.error_m) for each in probes
    ]
