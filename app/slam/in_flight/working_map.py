"""What a flight needs of a tracker's growing map, be the tracker our own or a plug-in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, Similarity
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe
from app.slam.in_flight.map_tally import Tally
from app.slam.pictures import Picture
from app.slam.tracking.places import Expectation

if TYPE_CHECKING:
    from app.slam.metric.mission_frame import Footing

FASTEST_MPS = 1.3
REVISED_KEYFRAMES = 7  # The newest, which are sent again with each update. Older ones move only in an adjustment.
WORTH_REBUILDING_M = 0.05
POINTS_SHOWN_S = 0.3  # A picture that was passed over shows the points of the one before.


class Seen(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def stamp_s(self) -> float: ...


class WorkingMap(Protocol):
    """One stretch of the flight that holds together: the latest, until `fix` makes one the mission's for good."""

    @property
    def pose(self) -> Pose:
        """Of the frame that was last placed."""

    @property
    def has_depth(self) -> bool: ...

    @property
    def keyframe_count(self) -> int:
        """It goes up with each new keyframe."""

    @property
    def adjustments(self) -> int:
        """It goes up when the tracker has moved more than its newest keyframes."""

    def follow(self, frame: Frame, picture: Picture, expected: Expectation, filmed_s: float) -> bool:
        """Whether the frame was placed."""

    def keeps_scale(self, frame: Frame, lag_s: float) -> bool:
        """Whether the frame just placed is in the fixed stretch, and in metres.

        After a turn that left no known depth in view, distances are a guess. To the pilot that is lost tracking.
        """

    def frames(self) -> Sequence[Seen]:
        """Those that are placed, oldest first."""

    def place(self, name: str, with_care: bool) -> Pose: ...

    def landmarks(self, most: int) -> Floats: ...

    def keyframe_poses(self) -> dict[int, Pose]:
        """By id, oldest first."""

    def keyframe(self, number: int) -> Keyframe | None:
        """None while its picture is not on the disk."""

    def tracked_pixels(self, stamp_s: float) -> Floats: ...

    def move(self, new_from_old: Similarity) -> None: ...

    def fix(self) -> None: ...

    def write_pictures(self) -> None:
        """Those that the disk refused during the flight."""

    def refine(self) -> bool:
        """The last adjustment. Whether its result is the fixed stretch."""

    def sparse_map(self) -> SparseMap:
        """After `refine`. It names no source of scale."""

    def save(self, tally: Tally, footing: Footing | None) -> None: ...
