"""What only a person can check before a flight. The drone presumes each of these, and cannot see if one is false."""

from app.geometry.flight_plan import LOWEST_ROOF_M, TAKEOFF_CIRCLE_M
from app.geometry.goto_plan import Sensing

_CLEAR = f"Nothing stands within {TAKEOFF_CIRCLE_M:g} m of the take-off point, on any side."
_NO_WIRES = "No wires, glass, netting, twigs or level bars are inside it: one camera cannot see them."
_NO_PEOPLE = "No people or animals are inside the fence, and none can wander in."
_STILL = "The air is still, and the ground is not plain, shiny or water: else a Tello drifts."
_LANDING = "The ground below the goal is level and dry. The drone lands there, and does not come back."

CHECKLIST = (
    _CLEAR,
    "Nothing hangs overhead inside the fence: no branch, cable or roof.",
    _NO_WIRES,
    _NO_PEOPLE,
    _STILL,
)
RESUME_CHECKLIST = (
    "The drone is back on its take-off point, facing the target as it did at first.",
    "Nothing inside the fence has moved since the last flight.",
    *CHECKLIST,
)
GOTO_CHECKLISTS = {
    Sensing.CAMERA: (
        _CLEAR,
        f"Inside the fence, every roof, lamp, branch and cable is {LOWEST_ROOF_M:g} m up or more, "
        "and at least 1 m higher than the goal.",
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
GOTO_RESUME_CHECKLISTS = {sensing: (_CARRIED_BACK, *items) for sensing, items in GOTO_CHECKLISTS.items()}
