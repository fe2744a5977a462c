"""Where PX4 and ArduPilot Copter differ in their modes and commands."""

import math
from dataclasses import dataclass

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.commands import Command

Mode = tuple[int, int]  # Main and sub, as DO_SET_MODE takes them. ArduPilot has no sub.

ARM = Command("arm", mav.MAV_CMD_COMPONENT_ARM_DISARM, (1,))
DISARM = Command("disarm", mav.MAV_CMD_COMPONENT_ARM_DISARM, (0,))  # The autopilot refuses it in the air.
FORCED_DISARM = Command("forced disarm", mav.MAV_CMD_COMPONENT_ARM_DISARM, (0, 21196))
FLIGHT_COMMANDS = (
    mav.MAV_CMD_DO_SET_MODE,
    mav.MAV_CMD_COMPONENT_ARM_DISARM,
    mav.MAV_CMD_NAV_TAKEOFF,
    mav.MAV_CMD_NAV_LAND,
)
_PX4_AUTO = 4


@dataclass(frozen=True, eq=False)
class Stack:
    name: str
    external: Mode  # The one in which it follows our set-points.
    landing: Mode
    mode_names: dict[Mode, str]
    land: Command

    def mode_of(self, custom_mode: int) -> Mode:
        if self is not PX4:
            return custom_mode, 0
        main = custom_mode >> 16 & 0xFF
        return main, custom_mode >> 24 if main == _PX4_AUTO else 0

    def mode_name(self, mode: Mode) -> str:
        return self.mode_names.get(mode, f"mode {mode[0]}" + (f".{mode[1]}" if mode[1] else ""))

    def set_mode(self, mode: Mode) -> Command:
        params = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *mode
        return Command(f"mode {self.mode_name(mode)}", mav.MAV_CMD_DO_SET_MODE, params)


PX4 = Stack(
    "PX4",
    external=(6, 0),
    landing=(_PX4_AUTO, 6),
    mode_names={
        **{(main, 0): name for main, name in {1: "MANUAL", 2: "ALTCTL", 3: "POSCTL", 5: "ACRO"}.items()},
        **{(6, 0): "OFFBOARD", (7, 0): "STABILIZED"},
        **{(_PX4_AUTO, sub): name for sub, name in enumerate(("TAKEOFF", "HOLD", "MISSION", "RTL", "LAND"), 2)},
    },
    land=Command("land", mav.MAV_CMD_NAV_LAND, (0, 0, 0, *[math.nan] * 4)),  # A zero would be a place.
)
ARDUPILOT = Stack(
    "ArduPilot",
    external=(4, 0),
    landing=(9, 0),
    mode_names={
        **{(n, 0): name for n, name in enumerate(("STABILIZE", "ACRO", "ALT_HOLD", "AUTO", "GUIDED", "LOITER", "RTL"))},
        **{(9, 0): "LAND", (16, 0): "POSHOLD", (17, 0): "BRAKE", (21, 0): "SMART_RTL"},
    },
    land=Command("land", mav.MAV_CMD_NAV_LAND),
)
STACKS = {mav.MAV_AUTOPILOT_PX4: PX4, mav.MAV_AUTOPILOT_ARDUPILOTMEGA: ARDUPILOT}
# A plane or a rover has other modes under the same numbers.
COPTERS = {
    *(mav.MAV_TYPE_QUADROTOR, mav.MAV_TYPE_HEXAROTOR, mav.MAV_TYPE_OCTOROTOR, mav.MAV_TYPE_TRICOPTER),
    *(mav.MAV_TYPE_COAXIAL, mav.MAV_TYPE_DECAROTOR, mav.MAV_TYPE_DODECAROTOR, mav.MAV_TYPE_GENERIC_MULTIROTOR),
}
