"""All that is known of an import's scale and place before its cameras are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from app.capture.fixes import Fix, GpsTrack
from app.capture.flight_log import FlightLog
from app.geometry.arrays import Floats


@dataclass(frozen=True)
class ModelDistance:
    """Between two points of the mesh, as a viewer's ruler shows it and as it really is."""

    on_model: float
    true_m: float


@dataclass(frozen=True)
class CameraDistance:
    """Between the places where two pictures were taken."""

    first: str
    second: str
    true_m: float


@dataclass(frozen=True, eq=False)
class Clues:
    photo_fixes: Mapping[str, Fix] = field(default_factory=dict)  # By name.
    track: GpsTrack | None = None
    frame_times_s: Floats = field(default_factory=lambda: np.zeros(0))  # On the track's clock, by frame index.
    log: FlightLog | None = None
    stated: Literal["track", "log"] | None = None  # The one that the user asked for, which must then work.
    marker_size_m: float | None = None
    distance: ModelDistance | CameraDistance | None = None
    digests: tuple[str, ...] = ()  # Of the files that were read.
    warnings: tuple[str, ...] = ()  # About those files, and those that were found and could not be read.
