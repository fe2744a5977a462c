"""Proposes the next move of a scan: towards the region, then round the target as the policy leads."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Point

from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.messages import FlightStatus, Message, Phase, PoseEstimate, Proposal, SurfaceCloud, TargetLock, Waypoint
from app.planning.framing import bearing_rad, bulk_bearing_rad, lap_heading_rad, limited_rad, ring_height_m
from app.planning.lap import Lap
from app.planning.policy import Policy, PolicyStep
from app.planning.shadow import Views
from app.planning.surroundings import Surroundings

_REPEAT_S = 1.0
_VALID_S = 4.0
_MOVE_M = 1.5
_LONGEST_MOVE_M = 1.8
_WARY_MOVE_M = 1.0  # Along a presumed wall, so that the cloud can catch up.
_MOVE_PER_STANDOFF = 0.5  # Nearer in, a move sweeps the target across the picture sooner.
_SHORTEST_MOVE_M = 0.4
_RISE_M = 0.5  # In one move.
_ROLLOUT_STEPS = 5
_CHORD_ERROR_M = 0.3
_OFF_TARGET_RAD = math.radians(15)  # With more than this still to turn, the drone turns again before it moves.
_OPEN_END_M = 0.7  # Every corner hides a little ground. More than this may be wall.
_ARRIVED_M = 0.8  # Beyond the stand-off.
_WEAVE_RAD = math.radians(25)  # Flying straight at a thing gives it no parallax.
_SEARCH_M = (0.7, -1.4, 1.4, -1.4, 0.7)  # To the left, one after the other.
_DETOURS_RAD = tuple(math.radians(side * angle) for angle in range(15, 121, 15) for side in (-1, 1))
_APPROACH_SLACK_STEPS = 15
_NO_TARGET = "Nothing was found in or near the region. Check the take-off point and its heading on the map"
_BLOCKED = "Something blocks the way, or the target reaches the fence. Draw a wider region, or use a smaller stand-off"


class ScanPlanner:
    """It plans from where the present move will end, so that the next is ready when the drone gets there."""

    def __init__(self, plan: ScanPlan, policy: Policy) -> None:
        self._plan = plan
        self._policy = policy
        self._centre_m = np.array(plan.region_m.representative_point().coords[0])
        self._move_m = max(min(_MOVE_M, _MOVE_PER_STANDOFF * plan.standoff_m), 2 * _SHORTEST_MOVE_M)
        self._status: FlightStatus | None = None
        self._cloud: SurfaceCloud | None = None  # Not yet looked at.
        self._surroundings: Surroundings | None = None
        self._views = Views()
        self._lap: Lap | None = None
        self._planned_step = -1
        self._planned_s = -math.inf
        self._approach_steps = 0
        self._search_steps = 0
        self._searching = False

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        for message in inbox:
            if isinstance(message, FlightStatus):
                self._status = message
            elif isinstance(message, SurfaceCloud):
                self._cloud = message
            elif isinstance(message, PoseEstimate):
                self._views.add(message)
        status = self._status
        if status is None or status.goal is None or status.phase not in (Phase.CLIMBING, Phase.SCANNING):
            return []
        new_step = status.step != self._planned_step
        if not (new_step or self._cloud or now_s - self._planned_s >= _REPEAT_S):
            return []
        said = self._look()
        if self._surroundings is None:
            return []
        if new_step and status.phase is Phase.SCANNING:
            self._search_steps += self._searching
            self._approach_steps += not self._searching
        self._planned_step, self._planned_s = status.step, now_s
        seen = self._surroundings
        blank = Proposal(
            filmed_s=status.stamp_s - (status.pose_age_s or 0.0),
            expires_s=now_s + _VALID_S,
            waypoints=(),
            progress=self._lap.progress if self._lap else 0.0,
            step=status.step,
            keep_out_m=tuple((x, y) for x, y in shapely.get_coordinates(seen.outline_m).tolist()),
        )
        return [*said, self._propose(blank, seen, status.goal, new_step)]

    def _look(self) -> list[Message]:
        cloud, self._cloud = self._cloud, None
        if cloud is None or not len(cloud.points_m):
            return []
        seen = Surroundings(cloud.points_m, self._plan, self._views.mapped_by(cloud.stamp_s))
        if self._lap is not None and not seen.locked:
            return []  # A cloud that is being rebuilt. The last one is better than none.
        self._surroundings = seen
        return [TargetLock(shapely.get_coordinates(seen.outline_m)[:-1], seen.height_m)] if seen.locked else []

    def _propose(self, blank: Proposal, seen: Surroundings, start: Waypoint, new_step: bool) -> Proposal:
        start_m = np.array(start.position_m[:2])
        self._searching = False
        if self._lap is None:
            gap_m = math.dist(start_m, seen.nearest_m(start_m)) - self._plan.standoff_m if seen.locked else math.inf
            if gap_m > _ARRIVED_M:
                return self._approach(blank, seen, start, gap_m)
            self._lap = Lap(self._plan.standoff_m)
        self._lap.reach(start_m, instead_of_last=not new_step)
        self._lap.measure(seen.nearest_m(seen.target_m.mean(axis=0)))
        blank = replace(blank, progress=self._lap.progress, lapping=True)
        if self._lap.closed:
            return replace(blank, done=True)
        if self._lap.stuck:
            return replace(blank, problem=_BLOCKED)
        return self._go_round(blank, seen, start, self._lap)

    def _approach(self, blank: Proposal, seen: Surroundings, start: Waypoint, gap_m: float) -> Proposal:
        start_m = np.array(start.position_m[:2])
        if self._approach_steps > _APPROACH_SLACK_STEPS + 2 * np.linalg.norm(self._centre_m) / _MOVE_M:
            return replace(blank, problem=_BLOCKED)
        if seen.locked:
            sight_rad = bulk_bearing_rad(seen.target_m, start_m)
            course_rad = bearing_rad(seen.nearest_m(start_m) - start_m)
        else:
            sight_rad = course_rad = bearing_rad(self._centre_m - start_m)
            gap_m = self._room_ahead_m(seen, start_m, course_rad)
        if gap_m < _SHORTEST_MOVE_M:
            return self._search(blank, seen, start, sight_rad)
        if gap_m > 1.5 * _MOVE_M:
            course_rad += _WEAVE_RAD * (-1) ** self._approach_steps
        return self._moving(blank, seen, start, _along(course_rad, min(gap_m, _MOVE_M)), sight_rad)

    def _room_ahead_m(self, seen: Surroundings, start_m: Floats, course_rad: float) -> float:
        """With no target in the cloud, it could be anywhere in or near the region where the ground is unseen."""
        keep_off_m = REGION_ERROR_M + max(self._plan.standoff_m - 1, 1.5)
        room_m = self._plan.region_m.distance(Point(start_m)) - keep_off_m
        ahead_m = np.array([start_m + _along(course_rad, _MOVE_M + self._plan.standoff_m + on_m) for on_m in (0, 1)])
        if math.dist(start_m, self._centre_m) > _MOVE_M + self._plan.standoff_m and seen.ground_seen(ahead_m).all():
            return max(room_m, _MOVE_M)
        return room_m

    def _search(self, blank: Proposal, seen: Surroundings, start: Waypoint, sight_rad: float) -> Proposal:
        self._searching = True
        if self._search_steps >= len(_SEARCH_M):
            return replace(blank, problem=_NO_TARGET)
        return self._moving(
            blank, seen, start, _along(sight_rad + math.pi / 2, _SEARCH_M[self._search_steps]), sight_rad
        )

    def _go_round(self, blank: Proposal, seen: Surroundings, start: Waypoint, lap: Lap) -> Proposal:
        start_m = np.array(start.position_m[:2])
        travel = lap.travel
        if travel is None:
            travel = _along(bulk_bearing_rad(seen.target_m, start_m) - math.pi / 2, 1.0)
        ends_m = start_m, start_m + self._move_m * travel
        onward_m, round_corner_m = zip(*(seen.presumed_walls_m(at_m, travel) for at_m in ends_m), strict=True)
        outline_m = np.vstack([seen.followed_m(start.position_m[2]), *onward_m, *round_corner_m])
        steps = self._roll_out(outline_m, start_m, lap.standoff_m)
        if not steps:
            return replace(blank, problem="The planner's policy gave no step. Try --planner geometric")
        offset_m = np.sum([step.offset_m for step in steps], axis=0)
        outline_ends = any(len(wall_m) and math.dist(wall_m[0], wall_m[-1]) > _OPEN_END_M for wall_m in onward_m)
        longest_m = _WARY_MOVE_M if outline_ends else _LONGEST_MOVE_M
        offset_m *= longest_m / max(longest_m, float(np.linalg.norm(offset_m)))
        yaw_rad = lap_heading_rad(np.vstack([seen.target_m, seen.shadow_m]), start_m, start_m + offset_m, outline_ends)
        blank = replace(blank, action=steps[0].action, distance_m=steps[0].distance_m)
        return self._moving(blank, seen, start, offset_m, yaw_rad)

    def _roll_out(self, outline_m: Floats, start_m: Floats, standoff_m: float) -> list[PolicyStep]:
        """As many of the policy's steps as one straight move can stand for."""
        steps: list[PolicyStep] = []
        path_m = [start_m]
        while len(steps) < _ROLLOUT_STEPS and math.dist(start_m, path_m[-1]) < self._move_m - 0.2:
            step = self._policy.step(outline_m, path_m[-1], standoff_m)
            if step is None or not 0 < np.linalg.norm(step.offset_m) < math.inf:
                break
            path_m.append(path_m[-1] + step.offset_m)
            bend_m = shapely.distance(shapely.LineString([start_m, path_m[-1]]), shapely.points(path_m)).max()
            if len(steps) >= 2 and bend_m > _CHORD_ERROR_M:
                break
            steps.append(step)
        return steps

    def _moving(
        self, blank: Proposal, seen: Surroundings, start: Waypoint, offset_m: Floats, yaw_rad: float
    ) -> Proposal:
        """The wanted move, or the nearest to it that is clear, at the ring's height."""
        held_rad = limited_rad(start.yaw_rad, yaw_rad)
        if abs(wrap_rad(yaw_rad - held_rad)) > _OFF_TARGET_RAD:
            return replace(blank, waypoints=(Waypoint(start.position_m, held_rad),))
        start_m = np.array(start.position_m)
        ring_m = ring_height_m(seen.height_m, self._plan.standoff_m, self._plan.ceiling_m)
        rise_m = min(max(ring_m - start_m[2], -_RISE_M), _RISE_M)
        course_rad, length_m = bearing_rad(offset_m), max(float(np.linalg.norm(offset_m)), _SHORTEST_MOVE_M)
        for detour_rad in (0.0, *_DETOURS_RAD):
            x, y = (start_m[:2] + _along(course_rad + detour_rad, length_m)).tolist()
            for z in (float(start_m[2] + rise_m), float(start_m[2])):
                if seen.is_clear(start_m, np.array([x, y, z])):
                    return replace(blank, waypoints=(Waypoint((x, y, z), held_rad),))
        return replace(blank, problem=_BLOCKED)


def _along(course_rad: float, length_m: float) -> Floats:
    return length_m * np.array([math.cos(course_rad), math.sin(course_rad)])
