"""The report's pictures: the path over the model from above, and the model from two sides."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from app.formats.report.plan import Pictures, Plan, jpeg_of, pixel_grid, svg_path
from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose, camera_yaw_rad, level_camera, wrap_rad
from app.mapping.sparse_map import SparseMap
from app.mapping.target.coverage import ModelCoverage
from app.messages import Keyframe
from app.missions.report.advice import frame_numbers, long_gap
from app.missions.report.coverage_pictures import CoveragePainter
from app.missions.report.painter import Hits, Painter

_CAMERA = Camera.centred(560, 420, focal_px=700.0)
_WIDE_CAMERA = Camera.centred(560, 420, focal_px=330.0)
_LEAST_TURN_RAD = math.radians(45)  # Between the two views.
_MOST_BACKS = 0.3
_TILTS_RAD = (math.radians(22), math.radians(55))
_GRADED_ASIDE_RAD, _GRADED_TILT_RAD = math.radians(35), math.radians(32)
_GRADED_MARGIN = 0.15
_OUTLINE_POINTS = 3000
_FRAMED_SHARE = 0.985  # Of the vertices. The others may be far backdrop.
_TRACK_POINTS = 1500
_LOOKS = 48
_LOOK_PX = 16


def plan_of(sparse: SparseMap, painter: Painter) -> Plan:
    bulk = np.percentile(_outline(painter), [1, 99], axis=0)
    eyes = [pose.translation for pose in sparse.frame_poses.values()]
    heading_deg = sparse.origin.heading_deg if sparse.origin else None
    return Plan.around(np.vstack([_outline(painter).clip(*bulk), eyes]), heading_deg)


def draw_pictures(sparse: SparseMap, painter: Painter, plan: Plan, coverage: ModelCoverage | None = None) -> Pictures:
    poses = list(sparse.frame_poses.values())
    stretches = [plan.pixels(stretch) for stretch in _stretches(sparse)]
    step = len(poses) // _TRACK_POINTS + 1
    return Pictures(
        plan,
        jpeg_of(_from_above(painter, plan)),
        track=svg_path(np.vstack([stretch[::step], stretch[-1]]) for stretch in stretches if len(stretch) > 1),
        dots=svg_path(stretch[[0, 0]] for stretch in stretches if len(stretch) == 1),
        looks=svg_path(_look(pose, plan) for pose in poses[:: len(poses) // _LOOKS + 1]),
        lost=svg_path(np.array([one[-1], other[0]]) for one, other in pairwise(stretches) if frame_numbers(sparse)),
        start="{:.1f} {:.1f}".format(*stretches[0][0]),
        views=_views(sparse, painter, plan),
        coverage=_graded_views(sparse, painter, plan, coverage) if coverage else (),
    )


def _stretches(sparse: SparseMap) -> list[Floats]:
    """The camera's places, cut where frames were lost. Photos are not joined: their order may mean nothing."""
    numbers = frame_numbers(sparse)
    if not numbers:
        return [pose.translation[None] for pose in sparse.frame_poses.values()]
    eyes = np.array([sparse.frame_poses[str(number)].translation for number in numbers])
    return np.split(eyes, np.flatnonzero(np.diff(numbers) > long_gap(sparse)) + 1)


def _look(pose: Pose, plan: Plan) -> Floats:
    ahead = pose.rotation[:, 2] * _LOOK_PX / plan.pixels_per_unit
    return plan.pixels(np.array([pose.translation, pose.translation + ahead]))


def _from_above(painter: Painter, plan: Plan) -> Image:
    places = plan.places(pixel_grid(plan.width, plan.height) + 0.5)
    above = painter.mesh.bounds[1, 2] + painter.mesh.extents.max()
    origins = np.dstack([places, np.full(places.shape[:2], above)])
    return painter.coloured(painter.cast(origins, np.array([0.0, 0.0, -1.0])))


def _views(sparse: SparseMap, painter: Painter, plan: Plan) -> tuple[tuple[str, bytes], ...]:
    picks = [sparse.keyframes[int(share * len(sparse.keyframes))] for share in (0.25, 0.75)]
    first_rad, second_rad = (camera_yaw_rad(keyframe.mission_from_camera) for keyframe in picks)
    if abs(turn_rad := wrap_rad(second_rad - first_rad)) < _LEAST_TURN_RAD:
        second_rad = first_rad + math.copysign(_LEAST_TURN_RAD, turn_rad)
    views = [_view_like(picks[0], first_rad, painter, plan), _view_like(picks[1], second_rad, painter, plan)]
    bare = ("The same, bare. Amber is the back of the surface, seen through an opening.", painter.bare(views[-1][1]))
    pictures = [*((caption, painter.coloured(hits)) for caption, hits in views), bare]
    return tuple((caption, jpeg_of(picture)) for caption, picture in pictures)


def _graded_views(
    sparse: SparseMap, painter: Painter, plan: Plan, coverage: ModelCoverage
) -> tuple[tuple[str, bytes], ...]:
    """From two opposite sides, which show all but the underside. A target with no back is shown from two corners."""
    graded, views = CoveragePainter(painter.mesh, coverage), []
    ahead_rad = camera_yaw_rad(sparse.keyframes[0].mission_from_camera)
    points = coverage.target.skin.points_m
    points = points + _GRADED_MARGIN * (points - points.mean(axis=0))
    for aside_rad in (_GRADED_ASIDE_RAD, _GRADED_ASIDE_RAD + math.pi, -_GRADED_ASIDE_RAD):
        rotation = level_camera(np.zeros(3), ahead_rad + aside_rad, _GRADED_TILT_RAD).rotation
        hits = _cast(graded, _CAMERA, _framing(points, rotation))
        if aside_rad < math.pi or np.count_nonzero(hits.measured & (hits.facing < 0)) <= _MOST_BACKS * len(hits.facing):
            views.append((f"From {plan.side(ahead_rad + aside_rad + math.pi)}.", jpeg_of(graded.graded(hits))))
        if len(views) == 2:
            break
    return tuple(views)


def _view_like(keyframe: Keyframe, yaw_rad: float, painter: Painter, plan: Plan) -> tuple[str, Hits]:
    """The whole model from the keyframe's side. A room, whose outside is all backs, is shown from within."""
    own = keyframe.mission_from_camera
    tilt_rad = float(np.clip(-np.arcsin(own.rotation[2, 2].clip(-1, 1)), *_TILTS_RAD))
    hits = _cast(painter, _CAMERA, _framing(_outline(painter), level_camera(np.zeros(3), yaw_rad, tilt_rad).rotation))
    if np.count_nonzero(hits.facing < 0) <= _MOST_BACKS * len(hits.facing):
        return f"From {plan.side(yaw_rad + math.pi)}.", hits
    return f"From the camera of picture {keyframe.name}.", _cast(painter, _WIDE_CAMERA, own)


def _cast(painter: Painter, camera: Camera, mission_from_camera: Pose) -> Hits:
    return painter.cast(mission_from_camera.translation, _unit_rays(camera) @ mission_from_camera.rotation.T)


@cache
def _unit_rays(camera: Camera) -> Floats:
    rays = camera.rays(pixel_grid(camera.width, camera.height))
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def _framing(points: Floats, rotation: Floats) -> Pose:
    """Backs away from the points until nearly all are in the picture."""
    seen = points @ rotation
    centre = np.percentile(seen, [1, 99], axis=0).mean(axis=0)
    half_views = np.array([_CAMERA.cx, _CAMERA.cy]) / _CAMERA.fx
    ranges = np.max(np.abs(seen - centre)[:, :2] / half_views, axis=1) - (seen - centre)[:, 2]
    return Pose(rotation, rotation @ (centre - (0, 0, 1.1 * np.quantile(ranges, _FRAMED_SHARE))))


def _outline(painter: Painter) -> Floats:
    vertices = np.asarray(painter.mesh.vertices)
    return vertices[:: len(vertices) // _OUTLINE_POINTS + 1]
