"""Users' classes, sound and faulty."""

import time

import numpy as np

from app.depth.interface import Bracket, BracketedMap
from app.depth.stereo.sweep import SweepStereo
from app.mapping.views import DepthMap


class Wall:
    """Sees a wall at the distance that its weights file holds."""

    warnings = ("The wall is a guess.",)

    def __init__(self, weights=None):
        self._depth_m = float(weights.read_text()) if weights else 3.0

    def measure(self, reference, sources, depths):
        return DepthMap(reference, np.full(reference.image.shape[:2], self._depth_m))


class SlowWall(Wall):
    def measure(self, reference, sources, depths):
        time.sleep(0.06)
        return super().measure(reference, sources, depths)


class Weighted(SweepStereo):
    warnings = ("These weights do nothing.",)

    def __init__(self, weights):
        super().__init__()


class TwoViews:
    def measure(self, reference, source):
        raise NotImplementedError


class Lost:
    frame_s = 0.0

    def __init__(self, map_dir, camera):
        pass

    def track(self, frame):
        time.sleep(self.frame_s)
        return False

    def pose(self, name):
        return None

    def keyframes(self):
        return []

    def finish(self):
        return "a map"


class SlowAndLost(Lost):
    frame_s = 0.06


class CrampedWall(Wall):
    """Frees all the space before its wall, and has no memory for pictures wider than `most_px`."""

    warnings, most_px = (), 200

    def measure(self, reference, sources, depths):
        if reference.camera.width > self.most_px:
            raise MemoryError
        depth = super().measure(reference, sources, depths).depth
        return BracketedMap(reference, depth, Bracket(depth, depth))
