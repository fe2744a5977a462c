"""How late a survey's video is, from how the ground moves in it as the drone turns, speeds up and slows down."""

from collections.abc import Callable

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose

_LAGS_S = np.arange(0.1, 1.6, 0.05)
_USUAL_S, _PRIOR_PX_PER_S = 0.6, 2.0
_WIDTH_PX, _FEATURES, _LEAST_MATCHES = 480, 400, 20
_WORST_PX = 25.0  # One bad pair must not decide.


class LagGauge:
    def __init__(self) -> None:
        self._costs_px = _PRIOR_PX_PER_S * np.abs(_LAGS_S - _USUAL_S)
        self._orb, self._matcher = cv2.ORB.create(_FEATURES, nlevels=3), cv2.BFMatcher(cv2.NORM_HAMMING, True)
        self._last: tuple[float, Floats, np.ndarray] | None = None

    @property
    def lag_s(self) -> float:
        return float(_LAGS_S[self._costs_px.argmin()])

    def add(self, image: Image, camera: Camera, arrived_s: float, pose_at: Callable[[float], Pose]) -> None:
        """Pictures come about a second apart, and look down."""
        camera = camera.resized(_WIDTH_PX, round(_WIDTH_PX * camera.height / camera.width))
        small = cv2.resize(image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        corners, looks = self._orb.detectAndCompute(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), None)
        last, self._last = self._last, None
        if len(corners) < _LEAST_MATCHES:
            return
        self._last = arrived_s, np.array([corner.pt for corner in corners]), looks
        if last is None or len(matches := self._matcher.match(last[2], looks)) < _LEAST_MATCHES:
            return
        before_px = last[1][[match.queryIdx for match in matches]]
        after_px = self._last[1][[match.trainIdx for match in matches]]
        _, inliers = cv2.estimateAffinePartial2D(before_px, after_px, ransacReprojThreshold=2.0)
        if inliers is None or (agrees := inliers.ravel() > 0).sum() < _LEAST_MATCHES:
            return
        rays = camera.rays(before_px[agrees])
        for index, lag_s in enumerate(_LAGS_S.tolist()):
            expected_px = _carried_px(rays, pose_at(last[0] - lag_s), pose_at(arrived_s - lag_s), camera)
            missed_px = np.median(np.linalg.norm(expected_px - after_px[agrees], axis=1))
            self._costs_px[index] += min(missed_px, _WORST_PX)


def _carried_px(rays: Floats, survey_from_first: Pose, survey_from_second: Pose, camera: Camera) -> Floats:
    """Where the level ground behind these rays of one picture is in another."""
    eye_m, directions = survey_from_first.translation, rays @ survey_from_first.rotation.T
    ground_m = eye_m + directions * eye_m[2] / np.maximum(-directions[:, 2:], 0.1)
    return camera.project(survey_from_second.inverse().apply(ground_m))
