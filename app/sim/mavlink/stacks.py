"""Where PX4 and ArduPilot Copter differ in names and numbers. Their rules differ in `px4.py` and `ardupilot.py`."""

from enum import Enum, auto
from typing import NamedTuple


class Duty(Enum):
    """What a mode does."""

    PILOT = auto()  # Obeys a human's sticks, which are centred unless one has taken over.
    EXTERNAL = auto()
    TAKE_OFF = auto()
    HOLD = auto()
    RETURN = auto()
    LAND = auto()


class Mode(NamedTuple):
    name: str
    number: int  # As `HEARTBEAT.custom_mode`.
    duty: Duty
    needs_position: bool = True
    may_arm: bool = True


class Limits(NamedTuple):
    level_mps: float
    up_mps: float
    down_mps: float
    level_mps2: float
    cruise_mps: float  # Of a return.
    landing_mps: float


def px4_mode_number(main: int, sub: int = 0) -> int:
    return main << 16 | sub << 24


PX4_MODES = (
    Mode("POSCTL", px4_mode_number(3), Duty.PILOT),
    Mode("ALTCTL", px4_mode_number(2), Duty.PILOT, needs_position=False),
    Mode("OFFBOARD", px4_mode_number(6), Duty.EXTERNAL),
    Mode("TAKEOFF", px4_mode_number(4, 2), Duty.TAKE_OFF),
    Mode("LOITER", px4_mode_number(4, 3), Duty.HOLD),
    Mode("RTL", px4_mode_number(4, 5), Duty.RETURN, may_arm=False),
    Mode("LAND", px4_mode_number(4, 6), Duty.LAND, needs_position=False, may_arm=False),
)
ARDUPILOT_MODES = (
    Mode("LOITER", 5, Duty.PILOT),
    Mode("STABILIZE", 0, Duty.PILOT, needs_position=False),
    Mode("ALT_HOLD", 2, Duty.PILOT, needs_position=False),
    Mode("GUIDED", 4, Duty.EXTERNAL),
    Mode("BRAKE", 17, Duty.HOLD, may_arm=False),
    Mode("RTL", 6, Duty.RETURN, may_arm=False),
    Mode("LAND", 9, Duty.LAND, needs_position=False, may_arm=False),
)
PX4_LIMITS = Limits(level_mps=12.0, up_mps=3.0, down_mps=1.5, level_mps2=4.0, cruise_mps=5.0, landing_mps=0.7)
ARDUPILOT_LIMITS = Limits(level_mps=10.0, up_mps=2.5, down_mps=1.5, level_mps2=2.5, cruise_mps=10.0, landing_mps=0.5)

# A whole number is an integer parameter. The failsafes are set as a careful owner's are, not as the factory's.
PX4_PARAMETERS: dict[str, float] = {
    "NAV_DLL_ACT": 2,
    "COM_DL_LOSS_T": 10,
    "COM_OF_LOSS_T": 1.0,
    "COM_OBL_RC_ACT": 5,
    "COM_DISARM_PRFLT": 10.0,
    "COM_DISARM_LAND": 2.0,
    "COM_LOW_BAT_ACT": 3,
    "BAT_CRIT_THR": 0.07,
    "BAT_EMERGEN_THR": 0.05,
    "MIS_TAKEOFF_ALT": 2.5,
    "RTL_RETURN_ALT": 30.0,
}
BATTERY_MAH = 5000
ARDUPILOT_PARAMETERS: dict[str, float] = {
    "FS_GCS_ENABLE": 1,
    "FS_GCS_TIMEOUT": 5.0,
    "FS_OPTIONS": 16,
    "GUID_TIMEOUT": 3.0,
    "DISARM_DELAY": 10,
    "BATT_CAPACITY": BATTERY_MAH,
    "BATT_LOW_MAH": 500.0,
    "BATT_CRT_MAH": 250.0,
    "BATT_FS_LOW_ACT": 2,
    "BATT_FS_CRT_ACT": 1,
    "RTL_ALT": 1500,
}
