"""From an autopilot's parameters to what its failsafes do, or to why that is not good enough."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from app.drones.interface import Failsafe, ReturnCause
from app.drones.mavlink import MAVLINK
from app.drones.mavlink.stacks import ARDUPILOT, PX4, Stack
from app.drones.mavlink.transport.wire import SYSTEM

Values = Mapping[str, float]
Action = Literal["hold", "land", "return"]


class _Other(NamedTuple):
    """A failsafe for something else than the link. A value that is not named here may send the drone home."""

    name: str
    when: str
    lands: int
    stays: tuple[int, ...]  # With these it only warns, or holds.
    drops: tuple[int, ...] = ()


_OTHERS = {
    ARDUPILOT: (
        _Other("BATT_FS_LOW_ACT", "its battery runs low", lands=1, stays=(0, 7), drops=(5,)),
        _Other("BATT_FS_CRT_ACT", "its battery is nearly empty", lands=1, stays=(0, 7), drops=(5,)),
        _Other("FS_THR_ENABLE", "its remote control is lost", lands=3, stays=(0, 7)),
    ),
    PX4: (
        _Other("COM_LOW_BAT_ACT", "its battery runs low", lands=2, stays=(0,)),
        _Other("NAV_RCL_ACT", "its remote control is lost", lands=3, stays=(0, 1), drops=(5, 6)),
        _Other("COM_OBL_ACT", "its link is lost with the remote control off", lands=0, stays=(1,)),
    ),
}
# The first must be read. Firmware versions differ in which of the others they have.
PARAMETERS = {
    ARDUPILOT: (
        *("FS_GCS_ENABLE", "FS_GCS_TIMEOUT", "FS_OPTIONS", "GUID_TIMEOUT", "RTL_ALT", "RTL_ALT_M"),
        *("SYSID_MYGCS", "MAV_GCS_SYSID", "MAV_GCS_SYSID_HI"),
        *(other.name for other in _OTHERS[ARDUPILOT]),
    ),
    PX4: (
        *("NAV_DLL_ACT", "COM_DL_LOSS_T", "COM_DLL_EXCEPT", "RTL_RETURN_ALT"),
        *("COM_OBL_RC_ACT", "COM_OF_LOSS_T"),
        *(other.name for other in _OTHERS[PX4]),
    ),
}
_ARDUPILOT_ACTIONS: dict[float, Action] = {
    1: "return",
    2: "return",
    3: "return",
    4: "return",
    5: "land",
    6: "return",
    7: "hold",
}
_PX4_ACTIONS: dict[float, Action] = {1: "hold", 2: "return", 3: "land"}
_PX4_OFFBOARD_ACTIONS: dict[float, Action] = {0: "hold", 3: "return", 4: "land", 5: "hold"}  # 0 is Position mode.
_ROUNDABOUT_RETURNS = 3, 4, 6  # SmartRTL, and the landing of a mission.
_CONTINUE_IN_GUIDED = 0b100
_EXCEPT_HOLD_OR_OFFBOARD = 0b110


class Unsafe(Exception):
    """Its text is one line for the user."""


def failsafe_of(stack: Stack, values: Values) -> Failsafe:
    """Raises Unsafe."""
    if (switch := PARAMETERS[stack][0]) not in values:
        raise Unsafe(
            f"The autopilot did not give {switch}, so its link-loss failsafe cannot be checked. "
            "Check that the link carries both ways, and that MAVLink signing is off."
        )
    on_link_loss = _px4(values) if stack is PX4 else _ardupilot(values)
    return replace(on_link_loss, other_returns=_other_returns(stack, values))


def _other_returns(stack: Stack, values: Values) -> tuple[ReturnCause, ...]:
    returns = []
    for other in _OTHERS[stack]:
        value = values.get(other.name, other.lands)
        if value in other.drops:
            raise _unsafe(f"failsafe stops the motors if {other.when}", other.name, values, f"{other.lands} (land)")
        if value not in (other.lands, *other.stays):
            returns.append(ReturnCause(other.when, f"{other.name} to {other.lands}"))
    return tuple(returns)


def _ardupilot(values: Values) -> Failsafe:
    if not (action := _ARDUPILOT_ACTIONS.get(values["FS_GCS_ENABLE"])):
        raise _unsafe("link-loss failsafe is off", "FS_GCS_ENABLE", values, "1 (return) or 5 (land)")
    name = "MAV_GCS_SYSID" if "MAV_GCS_SYSID" in values else "SYSID_MYGCS"
    lowest = values.get(name, SYSTEM)
    if not lowest <= SYSTEM <= max(lowest, values.get("MAV_GCS_SYSID_HI", 0)):
        raise _unsafe("link-loss failsafe listens for another station", name, values, str(SYSTEM))
    if (options := int(values.get("FS_OPTIONS", 0))) & _CONTINUE_IN_GUIDED:
        fault = "failsafe does nothing in GUIDED if the remote control is lost, when nobody could take over"
        raise _unsafe(fault, "FS_OPTIONS", values, str(options & ~_CONTINUE_IN_GUIDED))
    _check_halts("GUID_TIMEOUT", values)
    height_m = values["RTL_ALT"] / 100 if "RTL_ALT" in values else None
    is_straight = values["FS_GCS_ENABLE"] not in _ROUNDABOUT_RETURNS
    return Failsafe(action, values.get("FS_GCS_TIMEOUT", 5.0), values.get("RTL_ALT_M", height_m), is_straight)


def _px4(values: Values) -> Failsafe:
    """A lost link is first noticed as lost set-points. If the drone then only holds, the loss of the station acts."""
    if not (action := _PX4_ACTIONS.get(values["NAV_DLL_ACT"])):
        fault = "link-loss failsafe " + ("stops the motors" if values["NAV_DLL_ACT"] in (5, 6) else "is off")
        raise _unsafe(fault, "NAV_DLL_ACT", values, "2 (return) or 3 (land)")
    fault = "failsafe for lost set-points does not hold, land or return by itself"
    if not (first := _PX4_OFFBOARD_ACTIONS.get(values.get("COM_OBL_RC_ACT", 5))):
        raise _unsafe(fault, "COM_OBL_RC_ACT", values, "3 (return), 4 (land) or 5 (hold)")
    if values.get("COM_OBL_ACT", 0) not in (0, 1, 2):
        raise _unsafe(fault, "COM_OBL_ACT", values, "0 (land), 1 (hold) or 2 (return)")
    _check_halts("COM_OF_LOSS_T", values)
    if first != "hold":
        return Failsafe(first, values.get("COM_OF_LOSS_T", 1.0), values.get("RTL_RETURN_ALT"))
    if (exempt := int(values.get("COM_DLL_EXCEPT", 0))) & _EXCEPT_HOLD_OR_OFFBOARD:
        fault = "link-loss failsafe does nothing in OFFBOARD or HOLD"
        raise _unsafe(fault, "COM_DLL_EXCEPT", values, str(exempt & ~_EXCEPT_HOLD_OR_OFFBOARD))
    return Failsafe(action, values.get("COM_DL_LOSS_T", 10.0), values.get("RTL_RETURN_ALT"))


def _check_halts(name: str, values: Values) -> None:
    if values.get(name, 0.0) > MAVLINK.stick_hold_s:
        raise _unsafe("last speed lasts too long if the link drops", name, values, f"{MAVLINK.stick_hold_s:g} or less")


def _unsafe(fault: str, name: str, values: Values, wanted: str) -> Unsafe:
    return Unsafe(
        f"The autopilot's {fault}: {name} is {values[name]:g}. "
        f"Set {name} to {wanted} in QGroundControl or Mission Planner."
    )
