"""Chooses between the sources of scale, and moves the map into the mission frame."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from app.capture.fixes import Fix
from app.geometry.arrays import Floats
from app.mapping.sparse_map import SparseMap
from app.messages import JobProgress
from app.slam.placing.clues import Clues
from app.slam.placing.distance import fit_distance
from app.slam.placing.gps import Georeference, Mirrored, fit_gps
from app.slam.placing.gps_path import in_step
from app.slam.placing.heights import fit_heights, fit_log
from app.slam.placing.marker import fit_marker
from app.slam.placing.scale import ROUGH_SCALE, NoScale, Scale
from app.slam.upright import Up, guess_up, handy_scale, level_axes, standing, upright

_ROUGH_DOUBT = 0.03


def place(sparse: SparseMap, clues: Clues, progress: Callable[[JobProgress], None]) -> SparseMap:
    """What the user stated outranks what was found, and raises NoScale if it fails. GPS alone gives the place."""
    up, notes = guess_up(sparse), list(clues.warnings)
    scale = georeference = None
    if clues.photo_fixes or clues.track:
        centres, fixes = _fixes_on_path(sparse, clues)
        heights_m = np.array([fix.height_m for fix in fixes], dtype=float)
        scale = fit_heights(sparse, centres, heights_m, up)
        with _noting_failure("GPS", notes, stated=clues.stated == "track" and not scale):
            georeference = _fit_either_order(centres, fixes, up, labelled=not clues.track or clues.track.labelled)
            scale, up = georeference.scale, georeference.up
    outranked = clues.stated != "log" and (clues.stated or georeference or clues.marker_size_m)
    if clues.log and not outranked:
        with _noting_failure("The telemetry log", notes, stated=clues.stated == "log"):
            scale, up = fit_log(sparse, clues.log, up)
    if clues.marker_size_m:
        scale, up = fit_marker(sparse, clues.marker_size_m, up, progress)
    if clues.distance:
        scale = fit_distance(sparse, clues.distance, scale.metres_per_unit if scale else handy_scale(sparse))
    if scale is None:
        return upright(replace(sparse, warnings=(*sparse.warnings, *notes)), up)
    axes, up = (georeference.axes, georeference.up) if georeference else (level_axes(sparse, up), up)
    mission_from_map = standing(sparse, axes, scale.metres_per_unit)
    return replace(
        sparse.moved(mission_from_map),
        scale_source=scale.source,
        scale_doubt=scale.doubt,
        origin=georeference.origin(mission_from_map) if georeference else None,
        warnings=(*sparse.warnings, *notes, *_cautions(scale, georeference), *up.warnings),
    )


@contextmanager
def _noting_failure(what: str, notes: list[str], *, stated: bool) -> Iterator[None]:
    try:
        yield
    except NoScale as reason:
        if stated:
            mend = "Check that it belongs to this video, or leave out --telemetry."
            raise NoScale(f"{what} gives no scale. {reason} {mend}") from None
        notes.append(f"{what} was not used. {reason}")


def _fixes_on_path(sparse: SparseMap, clues: Clues) -> tuple[Floats, list[Fix]]:
    if clues.track:
        indices = sorted(index for index in map(int, sparse.frame_poses) if index < len(clues.frame_times_s))
        centres = np.array([sparse.frame_poses[str(index)].translation for index in indices])
        return in_step(clues.frame_times_s[indices], centres, clues.track.fixes)
    names = [name for name in clues.photo_fixes if name in sparse.frame_poses]
    centres = np.reshape([sparse.frame_poses[name].translation for name in names], (-1, 3))
    return centres, [clues.photo_fixes[name] for name in names]


def _fit_either_order(centres: Floats, fixes: list[Fix], up: Up, *, labelled: bool) -> Georeference:
    try:
        return fit_gps(centres, fixes, up)
    except Mirrored:
        swapped = [fix.swapped() for fix in fixes]
        if labelled or not all(fix.is_real for fix in swapped):
            raise
        return fit_gps(centres, swapped, up)


def _cautions(scale: Scale, georeference: Georeference | None) -> Iterator[str]:
    if scale.doubt > _ROUGH_DOUBT:
        yield f"{ROUGH_SCALE}: lengths may be {2 * scale.doubt:.0%} off. Check one known length."
    if georeference is None:
        return
    if left_out := georeference.fixes_left_out:
        yield f"{left_out} of {left_out + georeference.fixes_used} GPS positions were far off the path, and left out."
    ratio = scale.metres_per_unit / georeference.scale.metres_per_unit
    if abs(math.log(ratio)) > 3 * math.hypot(scale.doubt, georeference.scale.doubt):
        yield f"The model is {ratio:.3g} times the size that GPS gives it. Check the stated length and its unit."
