"""What only a person can check before a flight. The drone presumes each of these, and cannot see if one is false."""

from collections.abc import Iterable
from typing import Literal

from app.flight.fleet.berths import LOW_HEIGHT_M
from app.geometry.flight_plan import LOWEST_ROOF_M, TAKEOFF_CIRCLE_M
from app.geometry.goto_plan import Sensing

_CLEAR = f"Nothing stands within {TAKEOFF_CIRCLE_M:g} m of the take-off point, on any side."
_NO_WIRES = "No wires, glass, netting, twigs or level bars are inside the fence: one camera cannot see them."
_NO_PEOPLE = "No people or animals are inside the fence, and none can wander in."
_STILL = "The air is still, and the ground is not plain, shiny or water: else a Tello drifts."
_LANDING = "The ground below the goal is level and dry. The drone lands there, and does not come back."
_OPEN_ABOVE = "Nothing hangs overhead inside the fence: no branch, cable or roof."
_HIGH_ROOFS = (
    f"Inside the fence, every roof, lamp, branch and cable is {LOWEST_ROOF_M:g} m up or more, "
    "and at least 1 m higher than the goal."
)

_SCAN_CHECKLIST = (
    _CLEAR,
    _OPEN_ABOVE,
    _NO_WIRES,
    _NO_PEOPLE,
    _STILL,
)
_BACK_AT_SCAN = (
    "The drone is back on its take-off point, facing the target as it did at first.",
    "Nothing inside the fence has moved since the last flight.",
)
_GOTO_CHECKLISTS = {
    Sensing.CAMERA: (
        _CLEAR,
        _HIGH_ROOFS,
        _NO_WIRES,
        _NO_PEOPLE,
        _STILL,
        _LANDING,
        "Behind walls it leaves your sight and your Wi-Fi. You will follow it with the laptop, ready to land it.",
    ),
    Sensing.RIG: (
        _CLEAR,
        "No wires, glass, netting or twigs are inside the fence: the cameras cannot see them.",
        _NO_PEOPLE,
        _LANDING,
    ),
}
_CARRIED_BACK = "The drone has been carried back to its take-off point, and faces as it did at first."

_TRANSMITTER = "A pilot holds the drone's remote control, keeps the drone in sight, and is ready to take over."
_STICKS = "Once the motors run, the throttle stick will be centred. A mode switch selects Loiter or Position mode."
_FULL = "The battery was full when the drone was switched on: an autopilot may count down from 100 % regardless."
_FAILSAFE = "The way that the autopilot's failsafe would take, up to its return height and straight home, is clear."
_LAWFUL = "The flight is lawful here, and the wind is within what the drone can take."
_GPS_CLEAR = "Nothing stands within 3 m of the take-off point, on any side, and nothing hangs over it."
_HEAD_HEIGHT = "The drone cruises at head height, about 1.8 m up. Everyone, you too, stays outside the fence."
_GPS_CHECKLIST = (
    _GPS_CLEAR,
    _NO_WIRES,
    _NO_PEOPLE,
    _FAILSAFE,
    _TRANSMITTER,
    _STICKS,
    _FULL,
    _LAWFUL,
)
_FERRY = (
    "Every tree, mast, cable and roof on the way to the target is well below {:g} m, or in a no-fly zone.",
    "The ground round the target is dry, and free of people and traffic: the drone comes down beside it.",
)
_APART = "The drones stand at least 8 m apart, on one level within 1 m, with open sky over each."
_KEEP_AWAY = "Nobody approaches any drone until the survey has ended: one on the ground may take off at any time."
_TELLO_SURVEY_CHECKLIST = (
    _APART,
    _CLEAR.replace("the take-off", "each take-off"),
    f"Inside the fence, every roof, lamp, branch and cable is {max(LOWEST_ROOF_M, LOW_HEIGHT_M + 1):g} m up or more.",
    _NO_WIRES,
    _NO_PEOPLE,
    _KEEP_AWAY,
    _STILL,
)
_GPS_SURVEY_CHECKLIST = (
    _APART,
    _GPS_CLEAR.replace("the take-off", "each take-off"),
    "Everything inside the fence is at least 10 m lower than the survey's height, counted from take-off: "
    "hills, trees, masts and wires too. The drones do not look for obstacles.",
    "Nobody is beneath the routes who has not agreed to it.",
    _KEEP_AWAY,
    _FAILSAFE,
    "Each drone has a pilot who holds its remote control, keeps it in sight, and is ready to take over.",
    _STICKS,
    _FULL,
    "The flight is lawful here: its height, flying over houses, filming them, and several drones at once.",
)


def survey_checklist(have_gps: Iterable[bool]) -> tuple[str, ...]:
    """A mixed fleet has the lines of both kinds."""
    lists = (_GPS_SURVEY_CHECKLIST if gps else _TELLO_SURVEY_CHECKLIST for gps in have_gps)
    return tuple(dict.fromkeys(line for lines in lists for line in lines))


def checklist_for(
    kind: Literal["scan", "goto"],
    *,
    gps: bool,
    again: bool = False,
    sensing: Sensing = Sensing.CAMERA,
    ferry_height_m: float | None = None,
) -> tuple[str, ...]:
    """`gps` is for a MAVLink drone, and `again` for a flight that takes up an earlier one.

    A scan of a far target flies there at `ferry_height_m`.
    """
    if kind == "scan":
        ferry = [line.format(ferry_height_m) for line in _FERRY] if ferry_height_m else []
        return (*_BACK_AT_SCAN * again, *((*ferry, _OPEN_ABOVE, *_GPS_CHECKLIST) if gps else _SCAN_CHECKLIST))
    lines = (_OPEN_ABOVE, _HEAD_HEIGHT, *_GPS_CHECKLIST, _LANDING) if gps else _GOTO_CHECKLISTS[sensing]
    return (*[_CARRIED_BACK] * again, *lines)
