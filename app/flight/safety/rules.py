"""The safety rules: one pure step from the flight's health to an action."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from app.geometry.aircraft import PALM_SIZED
from app.geometry.flight_plan import FlightPlan

_NO_LINK = "The link to the drone was lost. Keep the laptop nearer the drone, and away from other radios"
ANOTHER_DRONE = "Another drone is near. The flight goes on when it has gone, or on Resume"
_SCAN_PCT = 15.0  # Above the reserve: less would not pay for a take-off and a few steps.
_HOLD_ENDS_PCT = 3.0  # Above the charge at which it would land wherever it is.


class Action(IntEnum):
    """The gravest wins. A hold outranks a return, which is safer with eyes, and gives way to it when it clears."""

    CONTINUE = 0
    RETURN = 1
    HOLD = 2
    LAND = 3


@dataclass(frozen=True)
class Limits:
    ceiling_m: float
    reserve_pct: float  # To be left on landing.
    land_pct: float = 12.0
    empty_pct: float = 10.0  # A Tello lands by itself at about this.
    drain_pct_per_s: float = PALM_SIZED.drain_pct_per_s
    hot_c: float = 90.0
    stale_s: float = 1.5  # Telemetry and video.
    stream_lost_s: float = 12.0  # One of them.
    link_lost_s: float = 15.0  # Both. A drone that hears nothing either begins to land then.
    pose_stale_s: float = 3.0  # One lost datagram blinds the decoder until the next key picture, 2 s on.
    pose_lost_s: float = 22.0
    pose_lost_homeward_s: float = 9.0  # With no scan left to save, waiting mostly adds to the doubt.
    doubted_s: float = 25.0
    patience_s: float = 15.0  # With no move that may be flown.
    blind_patience_s: float = 4.0  # With no pose, waiting only adds to the doubt.
    traffic_patience_s: float = 60.0  # In the whole flight: a sixth of a battery.
    failed_moves: int = 4
    hopeless_moves: int = 7
    camera_faults: int = 4
    tracking_losses: int = 6
    windy_mps: float = 0.3
    scale_error: float = 0.3
    ceiling_slack_m: float = 0.3
    runaway_m: float = 1.5  # This far past the fence, a zone's edge or the ceiling, the drone is not under control.

    @classmethod
    def of(cls, plan: FlightPlan) -> "Limits":
        return cls(plan.ceiling_m, plan.reserve_pct, drain_pct_per_s=plan.aircraft.drain_pct_per_s)

    @property
    def takeoff_pct(self) -> float:
        return self.reserve_pct + _SCAN_PCT


@dataclass(frozen=True)
class Health:
    telemetry_age_s: float
    video_age_s: float
    pose_age_s: float | None  # Of the last that was believed. None until the first: the drone is over take-off.
    battery_pct: float
    height_m: float
    temperature_c: float = 0.0
    way_home_s: float = 0.0
    homeward: bool = False
    nearly_home: bool = False  # Near enough for dead reckoning.
    goal_is_nearer: bool = False  # A way to the goal has been seen to be free, and is shorter than the way home.
    outside_fence_m: float = 0.0
    inside_zone_m: float = 0.0
    over_target: bool = False
    waiting_s: float = 0.0
    waiting_for: str = ""
    failed_moves: int = 0  # In a row.
    failure: str = ""  # The drone's word on the last of them.
    drifting_into_something: bool = False
    drift_mps: float = 0.0
    scale_error: float = 0.0  # By how much the map's metres differ from the drone's, as a share.
    telemetry_doubted_s: float = 0.0  # For so long it has disagreed with both camera and commands.
    camera_faults: int = 0  # In the last minute or two, as is the next.
    tracking_losses: int = 0
    landing_by_itself: bool = False
    traffic_near: bool = False  # Never while the operator has the sticks.
    held_for_traffic_s: float = 0.0
    asked_to_hold: str | None = None  # Each of these three is the reason given.
    asked_to_return: str | None = None
    asked_to_land: str | None = None


@dataclass(frozen=True)
class Decision:
    action: Action = Action.CONTINUE
    reason: str = ""
    return_reason: str | None = None  # Once set it stays, also through a hold.


def decide(previous: Decision, health: Health, limits: Limits) -> Decision:
    """LAND and RETURN latch. HOLD clears when its cause does, or turns into a return when it has lasted too long."""
    if previous.action is Action.LAND:
        return previous
    return_reason = previous.return_reason or next(_reasons_to_return(health, limits), None)
    reason = next(_reasons_to_land_anywhere(health, limits), None)
    if not (health.over_target or 0 < health.inside_zone_m <= limits.runaway_m):  # A zone may be a pond.
        reason = reason or next(_reasons_to_land(health, limits, previous.return_reason), None)
    if reason := reason or (return_reason if health.pose_age_s is None else None):
        return Decision(Action.LAND, reason, return_reason)
    if reason := next(_reasons_to_hold(health, limits), None):
        return Decision(Action.HOLD, reason, return_reason)
    if return_reason:  # Another drone never bars the way home.
        return Decision(Action.RETURN, return_reason, return_reason)
    return Decision(Action.HOLD, ANOTHER_DRONE) if health.traffic_near else Decision()


def may_hold(battery_pct: float, way_home_s: float, limits: Limits) -> bool:
    """Over roofs, the operator's Hold ends while the battery can still bring the drone home."""
    return battery_pct - way_home_s * limits.drain_pct_per_s > limits.land_pct + _HOLD_ENDS_PCT


def is_blind(health: Health, limits: Limits) -> bool:
    """There is no more point in waiting for a pose."""
    homeward_s = limits.pose_stale_s if health.nearly_home else limits.pose_lost_homeward_s
    lost_s = homeward_s if health.homeward else limits.pose_lost_s
    return health.pose_age_s is not None and (health.pose_age_s > lost_s or health.video_age_s > limits.stream_lost_s)


def _reasons_to_land_anywhere(health: Health, limits: Limits) -> Iterator[str]:
    """The operator wants it down, or it is coming down whatever it is told."""
    if health.asked_to_land:
        yield health.asked_to_land
    if min(health.telemetry_age_s, health.video_age_s) > limits.link_lost_s:
        yield _NO_LINK
    if health.landing_by_itself:
        yield f"The drone landed by itself with {health.battery_pct:.0f} % of battery. Check its battery and its link"
    if health.battery_pct <= limits.empty_pct:
        yield f"The battery is down to {health.battery_pct:.0f} %. Fit a charged one"


def _reasons_to_land(health: Health, limits: Limits, return_reason: str | None) -> Iterator[str]:
    if health.battery_pct <= limits.land_pct:
        yield f"The battery is down to {health.battery_pct:.0f} %. Fit a charged one"
    if health.failed_moves >= (2 if health.drifting_into_something else limits.hopeless_moves):
        yield f"{health.failed_moves} moves failed in a row. {health.failure}"
    if health.outside_fence_m > limits.runaway_m:
        yield f"The drone is {health.outside_fence_m:.1f} m outside the fence. Fly in still air"
    if health.inside_zone_m > limits.runaway_m:
        yield f"The drone is {health.inside_zone_m:.1f} m inside a no-fly zone. Fly in still air"
    if health.height_m > limits.ceiling_m + limits.runaway_m:
        yield f"The drone is {health.height_m:.1f} m up, far above its ceiling. Fly in still air, over level ground"
    patience_s = limits.blind_patience_s if is_blind(health, limits) else limits.patience_s
    if return_reason and health.waiting_s > patience_s:
        yield f"{return_reason.rstrip('.')}. The drone landed short of home. {health.waiting_for}"


def _reasons_to_return(health: Health, limits: Limits) -> Iterator[str]:
    if health.asked_to_return:
        yield health.asked_to_return
    at_home_pct = health.battery_pct - health.way_home_s * limits.drain_pct_per_s
    if at_home_pct <= limits.reserve_pct and not health.goal_is_nearer:
        yield f"The battery, at {health.battery_pct:.0f} %, has only the way home and its reserve left"
    if health.temperature_c >= limits.hot_c:
        yield f"The drone is at {health.temperature_c:.0f} °C and may switch itself off. Let it cool in the shade"
    if health.over_target:
        yield "The drone drifted over the target. Fly in still air"
    if health.outside_fence_m > 0:
        yield "The drone drifted outside the fence. Fly in still air"
    if health.inside_zone_m > 0:
        yield "The drone drifted into a no-fly zone. Fly in still air"
    if health.height_m > limits.ceiling_m + limits.ceiling_slack_m:
        yield f"The drone rose above its ceiling of {limits.ceiling_m:g} m"
    if health.drift_mps > limits.windy_mps:
        yield f"The drone drifts at {health.drift_mps:.1f} m/s. Fly in still air, in good light, over textured ground"
    if health.failed_moves >= limits.failed_moves:
        yield f"{health.failed_moves} moves failed in a row. {health.failure}"
    if health.traffic_near and health.held_for_traffic_s > limits.traffic_patience_s:
        yield "Another drone, or something like one, kept the flight waiting. Fly when the air is clear"
    yield from _senses_lost(health, limits)
    if health.waiting_s > limits.patience_s:
        yield f"The flight cannot go on. {health.waiting_for}"


def _senses_lost(health: Health, limits: Limits) -> Iterator[str]:
    if min(health.telemetry_age_s, health.video_age_s) > limits.stream_lost_s:
        yield _NO_LINK
    if health.telemetry_age_s > limits.stream_lost_s:
        yield "Telemetry stopped. Keep the laptop nearer the drone"
    if health.video_age_s > limits.stream_lost_s:
        yield "Video stopped. Keep the laptop nearer the drone, and away from other radios"
    if health.camera_faults >= limits.camera_faults or (health.camera_faults and is_blind(health, limits)):
        yield "The camera does not show the moves that the drone makes. Restart the drone, and check its video"
    if is_blind(health, limits):
        yield "Tracking was lost and did not come back. Fly in even light, with texture in view"
    if health.tracking_losses >= limits.tracking_losses:
        yield f"Tracking was lost {health.tracking_losses} times. Fly in even light, with the laptop near the drone"
    if health.telemetry_doubted_s > limits.doubted_s:
        yield "Telemetry disagrees with what the camera sees. Restart the drone, and calibrate its IMU"
    if health.scale_error > limits.scale_error:
        yield "The drone's moves disagree with the map's scale. Restart it, and take off from short grass or paving"


def _reasons_to_hold(health: Health, limits: Limits) -> Iterator[str]:
    if health.asked_to_hold:
        yield health.asked_to_hold
    if min(health.telemetry_age_s, health.video_age_s) > limits.stale_s:
        yield "Waiting for the link"
    if limits.stale_s < health.telemetry_age_s <= limits.stream_lost_s:
        yield "Waiting for telemetry"
    if limits.stale_s < health.video_age_s <= limits.stream_lost_s:
        yield "Waiting for video"
    if (health.pose_age_s or 0.0) > limits.pose_stale_s and not is_blind(health, limits):
        yield "Tracking is lost"
