"""What a tracker must offer, for imported video and flights alike."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from app.geometry.pose import Pose
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe


@runtime_checkable
class VideoTracker(Protocol):
    """Built as `Class(map_dir, camera)`, with the path of its weights as a third argument if one was given.

    It works in a frame and a scale of its own, which may change a little with each frame.
    """

    def track(self, frame: Frame) -> bool:
        """Whether the frame is placed now. Frames come in order, as filmed, with their distortion."""

    def pose(self, name: str) -> Pose | None:
        """The present `map_from_camera` of a frame that it was given, or None. It must be quick."""

    def keyframes(self) -> Sequence[Keyframe]:
        """As they stand now, oldest first, with their pictures written under `map_dir`. An id is never used again.

        A keyframe may be dropped, but its picture must stay. Its `scale` and `received_s` are ignored.
        """

    def finish(self) -> SparseMap:
        """Adjusts the whole map, and places every frame that it can. Raises MeshpilotError if there is no map."""
