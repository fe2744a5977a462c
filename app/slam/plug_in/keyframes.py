"""A plug-in's keyframes, held in a frame and a scale that stay put while the plug-in's own may wander."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.geometry.pose import Pose, Similarity
from app.messages import Keyframe
from app.slam.in_flight.working_map import REVISED_KEYFRAMES, WORTH_REBUILDING_M
from app.slam.plug_in.output import sound_keyframe

_BASELINE_M = 0.3  # A shorter one tells little of the scale.
_LOOP_M, _LOOP_SHARE = 0.6, 0.015  # Of the way flown: as far as a loop may move our own tracker's map.
_LOOP_RAD = math.radians(15)
_SETTLING_M = 0.15  # A new keyframe that moves further takes the drone's pose along, and the pilot must be told.
_AHEAD_M = np.array([0.0, 0.0, 2.0])

Listing = Mapping[int, tuple[Keyframe, Pose]]  # The plug-in's keyframes by id, oldest first, with their sound poses.


@dataclass(eq=False)
class Held:
    given: Keyframe  # As the plug-in last listed it,
    rescale: float  # and what turns those lengths into the held ones.
    pose: Pose
    settled: Pose  # Where it stood when it was last among the newest, or at the last adjustment.
    is_listed: bool = True


class HeldKeyframes:
    """One that the plug-in drops is kept, and rides on the one before: the mapper has measured depth in it."""

    def __init__(self) -> None:
        self.by_id: dict[int, Held] = {}
        self.held_from_given = Similarity(1.0, np.eye(3), np.zeros(3))
        self.adjustments = 0
        self.drift_m = _LOOP_M  # The furthest that a pose may be revised.
        self._scale = 1.0

    def keyframe(self, number: int) -> Keyframe:
        held = self.by_id[number]
        return replace(sound_keyframe(held.given, held.pose, held.rescale), scale=self._scale)

    def listed(self) -> list[Keyframe]:
        return [self.keyframe(number) for number, held in self.by_id.items() if held.is_listed]

    def start_from(self, listing: Listing) -> None:
        self.by_id = {}
        for keyframe, pose in listing.values():
            self.add(keyframe, pose)

    def add(self, keyframe: Keyframe, given_pose: Pose) -> None:
        pose = self.held_from_given.move(given_pose)
        self.by_id[keyframe.id] = Held(keyframe, self.held_from_given.scale, pose, pose)

    def follow(self, listing: Listing) -> bool:
        """Takes the new poses of the known keyframes. False, with nothing changed, if they are not the same map."""
        common = [number for number, held in self.by_id.items() if _is_same(held, listing.get(number))]
        if 2 * len(common) < sum(held.is_listed for held in self.by_id.values()):
            return False
        held_from_given = self.aligned([(self.by_id[number].pose, listing[number][1]) for number in common])
        if held_from_given is None:
            return False
        poses = {number: held_from_given.move(listing[number][1]) for number in common}
        if not all(self.is_near(pose, self.by_id[number].pose) for number, pose in poses.items()):
            return False
        self.held_from_given = held_from_given
        self._revise(listing, poses)
        return True

    def aligned(self, held_and_given: Sequence[tuple[Pose, Pose]]) -> Similarity | None:
        """What keeps the oldest pose where it is, and most of the others as far from it as they are."""
        if len(held_and_given) < 2:
            return None
        (held, given), scale = held_and_given[0], self.held_from_given.scale
        places = np.array([(one.translation, other.translation) for one, other in held_and_given])
        lengths_m, lengths = np.linalg.norm(places - places[0], axis=2).T
        if (is_long := lengths_m > _BASELINE_M).any():
            shrink = float(np.median(lengths[is_long] / lengths_m[is_long]))
            if shrink < 1e-9:
                return None
            scale = 1 / shrink
        # Rounding in the plug-in's rotations must not pile up from one alignment to the next.
        left, _, right = np.linalg.svd(held.rotation @ given.rotation.T)
        return Similarity(scale, left @ right, held.translation - scale * left @ right @ given.translation)

    def is_near(self, pose: Pose, before: Pose) -> bool:
        is_facing = np.vdot(pose.rotation, before.rotation) > 1 + 2 * math.cos(_LOOP_RAD)
        return bool(is_facing) and math.dist(pose.translation, before.translation) <= self.drift_m

    def move(self, new_from_old: Similarity) -> None:
        self.held_from_given = new_from_old @ self.held_from_given
        self._scale *= new_from_old.scale
        for held in self.by_id.values():
            held.pose = held.settled = new_from_old.move(held.pose)
            held.rescale *= new_from_old.scale

    def _revise(self, listing: Listing, poses: Mapping[int, Pose]) -> None:
        has_moved, neighbours_move = False, Pose.identity()
        for age, (number, held) in zip(range(len(self.by_id), 0, -1), self.by_id.items(), strict=True):
            held.is_listed = number in poses
            if held.is_listed:
                neighbours_move = poses[number] @ held.pose.inverse()
                held.given, held.rescale = listing[number][0], self.held_from_given.scale
            held.pose, is_new = poses.get(number) or neighbours_move @ held.pose, age <= REVISED_KEYFRAMES
            has_moved |= _shift_m(held.pose, held.settled) > (_SETTLING_M if is_new else WORTH_REBUILDING_M)
            if is_new:
                held.settled = held.pose
        if has_moved:
            self.adjustments += 1
            for held in self.by_id.values():
                held.settled = held.pose
        steps_m = np.diff([held.pose.translation for held in self.by_id.values()], axis=0)
        self.drift_m = _LOOP_M + _LOOP_SHARE * float(np.linalg.norm(steps_m, axis=1).sum())


def _is_same(held: Held, listed: tuple[Keyframe, Pose] | None) -> bool:
    return listed is not None and listed[0].name == held.given.name


def _shift_m(pose: Pose, before: Pose) -> float:
    """Of the camera, or of what it looks at."""
    ahead_m = math.dist(pose.apply(_AHEAD_M), before.apply(_AHEAD_M))
    return max(ahead_m, math.dist(pose.translation, before.translation))
