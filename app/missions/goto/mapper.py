"""The mapper stage of a Go to: stereo and the depth network in; free space, key points and the live mesh out."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from app.depth.interface import Stereo
from app.depth.live.guesses import GuessedDepths
from app.depth.single import SingleImageDepth
from app.depth.sky import rises_of
from app.depth.stereo.sweep import SweepStereo
from app.geometry.goto_plan import GotoPlan
from app.mapping.views import DepthMap
from app.messages import Message, NetworkView
from app.missions.live_map.mapper import Mapper
from app.slam.pictures import jpeg

_NEAREST_M, _FURTHEST_M = 1.0, 10.0  # The ends of the view's colours.
_AHEAD_RAD = 0.08  # To either side of straight ahead and level.


class GotoMapper:
    def __init__(self, plan: GotoPlan, stereo: Stereo | None = None, depth_weights: Path | None = None) -> None:
        stereo = stereo or SweepStereo(brackets=True)
        self._depths = GuessedDepths(stereo, SingleImageDepth(depth_weights))
        self._mapper = Mapper(plan, stereo, self._depths)
        self._shown: DepthMap | None = None

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news = self._mapper.step(inbox, now_s)
        if (newest := self._depths.newest) is not None and newest is not self._shown:
            self._shown = newest
            news.append(_view_of(newest))
        return news


def _view_of(guess: DepthMap) -> NetworkView:
    """Near is bright. The picture shows through, so that the operator can tell what is what."""
    nearness = np.log(_FURTHEST_M / guess.depth.clip(_NEAREST_M, _FURTHEST_M)) / np.log(_FURTHEST_M / _NEAREST_M)
    colours = cv2.applyColorMap((255 * nearness).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    image = cv2.resize((0.75 * colours + 0.25 * guess.view.image).astype(np.uint8), None, fx=2, fy=2)
    camera = guess.view.camera
    across = (np.arange(camera.width) - camera.cx) / camera.fx
    ahead_m = guess.depth[(np.abs(rises_of(guess.view)) < _AHEAD_RAD) & (np.abs(across) < _AHEAD_RAD)]
    caption = f"About {np.median(ahead_m):.1f} m ahead" if ahead_m.size else "Nothing level is in view"
    return NetworkView("depth", jpeg(np.asarray(image, np.uint8), quality=75), caption)
