"""What the tracker says."""

from dataclasses import dataclass
from pathlib import Path

from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages.base import LatestWins, Message


@dataclass(frozen=True, eq=False)
class Frame(Message):
    name: str  # A photo's file name, or a video frame's index from 0.
    stamp_s: float
    image: Image


@dataclass(frozen=True, eq=False)
class Keyframe:
    id: int
    name: str
    image_path: Path  # The upright picture as filmed, distortion included, of the camera's size.
    camera: Camera
    mission_from_camera: Pose
    landmark_ids: Ints  # Keyframes that share ids see the same things.
    landmarks_camera: Floats  # N x 3, in this keyframe's own frame. Only well-measured points.
    scale: float = 1.0  # Grows with each rescaling of the map; depth measured earlier must follow it.
    received_s: float | None = None  # When its frame arrived, if in this flight.


@dataclass(frozen=True, eq=False)
class MapUpdate(Message):
    """New keyframes, and newer versions of known ones. In a flight none comes before the scale is known."""

    keyframes: tuple[Keyframe, ...]
    correction: int  # Goes up when the whole map moved, so that caches must be rebuilt.


@dataclass(frozen=True, eq=False)
class PoseEstimate(LatestWins):
    """Sent for each tracked frame once the scale is known. When tracking is lost, none comes."""

    filmed_s: float  # Arrival less the video's estimated lag.
    received_s: float
    mission_from_camera: Pose
    correction: int


@dataclass(frozen=True)
class Preview(LatestWins):
    stamp_s: float
    jpeg: bytes
    points: bytes = b""  # Those being tracked: float32 pairs, as shares of the picture's width and height.


@dataclass(frozen=True)
class MapSaved(Message):
    """The tracker's last word: after `FlightEnded` it adjusted the whole map and wrote it, or could not."""

    problem: str | None
