"""What stands between a depth method and the map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.depth.interface import Bracket, BracketedMap, DepthRange, Stereo
from app.errors import MeshpilotError
from app.geometry.arrays import Floats
from app.mapping.views import DepthMap, View
from app.plug_ins import describe


@dataclass(frozen=True)
class CheckedStereo:
    """Stops at a wrong map, which would otherwise spoil the mesh or free space that is not free."""

    name: str
    stereo: Stereo

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        try:
            measured = self.stereo.measure(reference, sources, depths)
        except (MeshpilotError, MemoryError, OSError):
            raise
        except Exception as error:
            raise self._fault(f"failed with {describe(error)}") from error
        if not isinstance(measured, DepthMap):
            raise self._fault(f"gave a {type(measured).__name__} in place of a DepthMap")
        depth, size = self._depths(measured.depth), reference.image.shape[:2]
        if depth.shape != size:
            raise self._fault(f"gave a map of shape {depth.shape} for a picture of shape {size}")
        if np.isinf(depth).any():
            raise self._fault("gave an infinite depth, where unknown is 0")
        if not isinstance(measured, BracketedMap):
            return DepthMap(reference, depth)
        near, far = (self._depths(getattr(measured.bracket, side, None)) for side in ("near", "far"))
        if near.shape != far.shape or (near > far).any():
            raise self._fault("gave a bracket whose near side does not fit its far side")
        return BracketedMap(reference, depth, Bracket(near, far))

    def _depths(self, values: object) -> Floats:
        if not (isinstance(values, np.ndarray) and values.ndim == 2 and values.size and values.dtype.kind in "fiu"):
            raise self._fault("gave depths that are not a NumPy array of rows and columns")
        if not (values >= 0).all():
            raise self._fault(
                f"gave {'NaN for a' if np.isnan(values).any() else 'a negative'} depth, where unknown is 0"
            )
        return np.ascontiguousarray(values, np.float32)

    def _fault(self, what: str) -> MeshpilotError:
        return MeshpilotError(f"The depth method {self.name} {what}. Mend it, or choose another --depth.")


@dataclass(frozen=True)
class WithBrackets:
    """For flights. A method that smooths a pole away must not be the judge of where the drone may fly."""

    stereo: Stereo
    bracketing: Stereo  # Asked if `stereo` gives no bracket of its own.

    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        measured = self.stereo.measure(reference, sources, depths)
        if isinstance(measured, BracketedMap):
            return measured
        other = self.bracketing.measure(reference, sources, depths)
        assert isinstance(other, BracketedMap)
        return BracketedMap(reference, measured.depth, other.bracket)
