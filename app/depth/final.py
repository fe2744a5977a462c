"""Confirmed depth maps for a finished map, measured on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from app.depth.consistency import confirmed
from app.depth.interface import Stereo
from app.depth.selection import choose_sources, depth_range, has_landmarks, nearest_views, spread_views
from app.depth.sweep import SweepStereo
from app.mapping.views import DepthMap, load_view
from app.messages import Keyframe

FINAL_STEREO = SweepStereo(halvings=2, max_planes=128, refinements=7)

_PIXELS = 800 * 600
_SOURCES = 4
_WITNESSES = 16
_VOTES = 2
_TOLERANCE_PX, _MAX_TOLERANCE = 5.0, 0.015  # A long lens measures depth more finely.
_FEWEST_MAPS, _MOST_MAPS = 64, 160  # 1.2 MB each.
_KEYFRAMES_PER_MAP = 4
_MAX_THREADS = 8


def measure_all(
    keyframes: Sequence[Keyframe], stereo: Stereo, progress: Callable[[float], None]
) -> dict[Keyframe, DepthMap]:
    """Depth for a spread of the keyframes. Those with no parallax get none."""
    usable = [keyframe for keyframe in keyframes if has_landmarks(keyframe)]
    references = spread_views(usable, min(max(len(usable) // _KEYFRAMES_PER_MAP, _FEWEST_MAPS), _MOST_MAPS))
    raw: dict[Keyframe, DepthMap] = {}

    def measure(reference: Keyframe) -> DepthMap | None:
        sources = [load_view(source, _PIXELS) for source in choose_sources(reference, usable, _SOURCES)]
        return (
            stereo.measure(load_view(reference, _PIXELS), sources, depth_range(reference)).halved() if sources else None
        )

    def confirm(reference: Keyframe) -> DepthMap:
        witnesses = [raw[other] for other in nearest_views(reference, list(raw), _WITNESSES)]
        tolerance = min(_TOLERANCE_PX / raw[reference].view.camera.fx, _MAX_TOLERANCE)
        return confirmed(raw[reference], witnesses, _VOTES, tolerance)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for count, (reference, measured) in enumerate(zip(references, pool.map(measure, references), strict=True)):
            progress(count / len(references))
            if measured is not None:
                raw[reference] = measured
        return dict(zip(raw, pool.map(confirm, raw), strict=True))
