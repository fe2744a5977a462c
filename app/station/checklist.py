"""What only a person can check before a flight."""

CHECKLIST = (
    "No people or animals are near the flight, and none can wander in.",
    "The air is still: a Tello cannot hold its place in wind.",
    "Nothing hangs overhead, such as branches, wires or a roof.",
    "The ring round the target, and the way to it, are clear.",
    "The light is good and the ground is not plain, shiny or water.",
)
