"""The trackers and depth methods that a request may name. None can name a module or a file."""

from app.errors import BadInput
from app.missions.back_ends.choice import DEPTH_METHODS, DROID, TRACKERS
from app.settings import Settings


def offered_trackers(settings: Settings) -> list[str]:
    has_droid = settings.droid_weights is not None and settings.droid_weights.is_file()
    return [name for name in TRACKERS if name != DROID or has_droid]


def check_offered(tracker: str | None, depth: str | None, settings: Settings) -> None:
    if tracker not in (None, *offered_trackers(settings)):
        mend = "Start it with MESHPILOT_DROID_WEIGHTS set to droid.pth" if tracker == DROID else "Leave the tracker out"
        raise BadInput(f"This station does not offer the tracker {tracker}. {mend}.")
    if depth not in (None, *DEPTH_METHODS):
        raise BadInput(f"This station does not offer the depth method {depth}. Use {' or '.join(DEPTH_METHODS)}.")


def back_end_options(tracker: str | None, depth: str | None) -> list[str]:
    """For a command line. Its process takes the weights from the same settings as the station."""
    chosen = ("tracker", tracker, TRACKERS), ("depth", depth, DEPTH_METHODS)
    return [f"--{option}={name}" for option, name, built_in in chosen if name in built_in]
