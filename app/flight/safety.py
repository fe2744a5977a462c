"""The safety rules: one pure step from the flight's health to an action."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum


class Action(IntEnum):
    """The gravest wins. A hold outranks a return, which needs eyes to fly, and gives way to it when it clears."""

    CONTINUE = 0
    RETURN = 1
    HOLD = 2
    LAND = 3


@dataclass(frozen=True)
class Limits:
    ceiling_m: float
    reserve_pct: float  # To be left on landing.
    land_pct: float = 12.0  # A Tello lands by itself at about 10.
    drain_pct_per_s: float = 0.25  # Logged flights with video use up to 15 % a minute.
    longest_flight_s: float = 420.0  # No battery lasts much longer, whatever a stuck gauge says.
    stale_s: float = 1.5  # Telemetry and video.
    telemetry_lost_s: float = 6.0
    video_lost_s: float = 10.0
    pose_stale_s: float = 3.0  # One lost datagram blinds the decoder until the next key picture, 2 s on.
    pose_lost_s: float = 15.0
    patience_s: float = 15.0  # With no move that may be flown.
    failed_moves: int = 3
    stray_moves: int = 2
    tracking_losses: int = 6
    ceiling_slack_m: float = 0.3
    runaway_m: float = 1.5  # This far past the fence or the ceiling, the drone is not under control.


@dataclass(frozen=True)
class Health:
    telemetry_age_s: float
    video_age_s: float
    pose_age_s: float | None  # None until the first pose. Until then the drone stays over its take-off point.
    battery_pct: float
    height_m: float  # The highest that any sensor says.
    airborne_s: float = 0.0
    way_home_s: float = 0.0  # Back along the trail.
    way_on_s: float = math.inf  # Home by finishing the lap.
    outside_fence_m: float = 0.0
    over_target: bool = False
    waiting_s: float = 0.0
    waiting_for: str = ""
    failed_moves: int = 0  # In a row.
    failure: str = ""  # The drone's word on the last of them.
    stray_moves: int = 0  # In a row: the drone said it flew them, and the tracker saw something else.
    tracking_losses: int = 0
    landing_by_itself: bool = False
    asked_to_hold: str | None = None  # Each of these three is the reason given.
    asked_to_return: str | None = None
    asked_to_land: str | None = None


@dataclass(frozen=True)
class Decision:
    action: Action = Action.CONTINUE
    reason: str = ""
    return_reason: str | None = None  # Once set it stays, also through a hold.


def decide(previous: Decision, health: Health, limits: Limits) -> Decision:
    """LAND and RETURN latch. HOLD clears when its cause does."""
    if previous.action is Action.LAND:
        return previous
    returning = previous.return_reason is not None
    return_reason = previous.return_reason or next(_reasons_to_return(health, limits), None)
    if reason := next(_reasons_to_land(health, limits, returning), None):
        return Decision(Action.LAND, reason, return_reason)
    if return_reason and health.pose_age_s is None:
        return Decision(Action.LAND, return_reason, return_reason)
    if reason := next(_reasons_to_hold(health, limits), None):
        return Decision(Action.HOLD, reason, return_reason)
    return Decision(Action.RETURN, return_reason, return_reason) if return_reason else Decision()


def _reasons_to_land(health: Health, limits: Limits, returning: bool) -> Iterator[str]:
    if health.asked_to_land:
        yield health.asked_to_land
    if health.telemetry_age_s > limits.telemetry_lost_s:
        yield "Telemetry stopped. Keep the laptop nearer the drone"
    if health.landing_by_itself:
        yield f"The drone landed by itself with {health.battery_pct:.0f} % of battery. Check the battery and the drone"
    if health.battery_pct <= limits.land_pct:
        yield f"The battery is down to {health.battery_pct:.0f} %. Fit a charged one"
    if health.video_age_s > limits.video_lost_s:
        yield "Video stopped. Keep the laptop nearer the drone, and away from other Wi-Fi"
    if health.pose_age_s is not None and health.pose_age_s > limits.pose_lost_s:
        yield "Tracking was lost and did not come back. Fly in even light, with texture in view"
    if health.failed_moves >= limits.failed_moves:
        yield f"{health.failed_moves} moves failed in a row. {health.failure}"
    if health.stray_moves >= limits.stray_moves:
        yield "The camera does not show the moves that the drone reports. Check the video, and fly in still air"
    if health.outside_fence_m > limits.runaway_m:
        yield f"The drone is {health.outside_fence_m:.1f} m outside the fence. Fly in still air"
    if health.height_m > limits.ceiling_m + limits.runaway_m:
        yield f"The drone is {health.height_m:.1f} m up, far above its ceiling. Fly in still air, over level ground"
    if returning and health.waiting_s > limits.patience_s:
        yield f"There is no way home. {health.waiting_for}"


def _reasons_to_return(health: Health, limits: Limits) -> Iterator[str]:
    if health.asked_to_return:
        yield health.asked_to_return
    # Late in a lap the way on is the shorter. The way back, should the lap fail, may then use the reserve.
    shortest_s = min(health.way_home_s, health.way_on_s)
    left_pct, left_going_back_pct = (
        health.battery_pct - way_s * limits.drain_pct_per_s for way_s in (shortest_s, health.way_home_s)
    )
    if left_pct <= limits.reserve_pct or left_going_back_pct <= limits.land_pct:
        yield f"The battery, at {health.battery_pct:.0f} %, has only the way home and its reserve left"
    if health.airborne_s + shortest_s > limits.longest_flight_s:
        yield f"The flight has reached its limit of {limits.longest_flight_s / 60:.0f} minutes"
    if health.outside_fence_m > 0:
        yield "The drone drifted outside the fence. Fly in still air"
    if health.height_m > limits.ceiling_m + limits.ceiling_slack_m:
        yield f"The drone rose above its ceiling of {limits.ceiling_m:g} m"
    if health.over_target:
        yield "The drone drifted over the target. Fly in still air"
    if health.tracking_losses >= limits.tracking_losses:
        yield f"Tracking was lost {health.tracking_losses} times. Fly in even light, with the laptop near the drone"
    if health.waiting_s > limits.patience_s:
        yield f"The scan cannot go on. {health.waiting_for}"


def _reasons_to_hold(health: Health, limits: Limits) -> Iterator[str]:
    if health.asked_to_hold:
        yield health.asked_to_hold
    if health.telemetry_age_s > limits.stale_s:
        yield "Waiting for telemetry"
    if health.video_age_s > limits.stale_s:
        yield "Waiting for video"
    if health.pose_age_s is not None and health.pose_age_s > limits.pose_stale_s:
        yield "Tracking is lost"
