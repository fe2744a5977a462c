"""What every source of scale hands back."""

from dataclasses import dataclass

import numpy as np

from app.errors import MeshpilotError
from app.geometry.arrays import Floats
from app.messages import ScaleSource

ROUGH_SCALE = "The scale is rough"


class NoScale(MeshpilotError):
    """A source cannot give this map a scale."""


@dataclass(frozen=True)
class Scale:
    source: ScaleSource
    metres_per_unit: float
    doubt: float  # One standard deviation, as a share.


def independent_samples(residuals: Floats) -> float:
    """Errors that wander slowly do not average out: a series is worth fewer samples than it has."""
    likeness = max(0.0, float(np.sum(residuals[1:] * residuals[:-1]) / (np.sum(residuals**2) + 1e-12)))
    likeness = min(1.0, likeness * (1 + 6 / len(residuals)))  # What a fit leaves seems less alike than it is.
    return max(1.0, len(residuals) * (1 - likeness) / (1 + likeness))
