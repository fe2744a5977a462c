"""DROID-SLAM's settings, after the authors' for TUM. Distances are pixels of the grid, which is about 40 x 30."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DroidOptions:
    picture_px: int = 240 * 320  # The area that the network sees.
    warm_up_keyframes: int = 6  # Few and close together, so that a flight's opening climb is enough.
    warm_up_flow_px: float = 0.75
    most_waiting: int = 300  # Frames of the warm-up that are kept, to be placed when it ends.
    filter_flow_px: float = 1.5  # A later keyframe needs both this mean flow and this distance from the last one.
    keyframe_distance_px: float = 2.5
    window: int = 25  # Keyframes that the front end links.
    front_edges: int = 48
    front_distance_px: float = 12.0
    back_keyframes: int = 400  # Adjusted at one time. A longer loop is not closed.
    back_edges: int = 3200
    back_distance_px: float = 20.0
