"""What only a person can check before a flight. The drone presumes each of these, and cannot see if one is false."""

from app.geometry.flight_plan import TAKEOFF_CIRCLE_M

CHECKLIST = (
    f"Nothing stands within {TAKEOFF_CIRCLE_M:g} m of the take-off point, on any side.",
    "Nothing hangs overhead inside the fence: no branch, cable or roof.",
    "No wires, glass, netting, twigs or level bars are inside it: one camera cannot see them.",
    "No people or animals are inside the fence, and none can wander in.",
    "The air is still, and the ground is not plain, shiny or water: else a Tello drifts.",
)
RESUME_CHECKLIST = (
    "The drone is back on its take-off point, facing the target as it did at first.",
    "Nothing inside the fence has moved since the last flight.",
    *CHECKLIST,
)
