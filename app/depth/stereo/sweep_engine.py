"""The steps of the default stereo that are written twice: in Numba and OpenCV for a CPU, and in torch for a GPU."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from app.geometry.arrays import Floats

Array: TypeAlias = Any  # NumPy's or torch's, in float32. The method uses only the operators that they share.


class Engine(Protocol):
    def upload(self, arrays: Sequence[Floats]) -> AbstractContextManager[Sequence[Array]]:
        """Every other step runs inside this context."""

    def download(self, arrays: Sequence[Array]) -> Sequence[NDArray[Any]]: ...

    def where(self, condition: Array, chosen: Array, otherwise: Array, /) -> Array: ...

    def minimum(self, one: Array, another: Array, /) -> Array: ...

    def zeros_like(self, picture: Array, /) -> Array: ...

    def blur(self, picture: Array, window: tuple[int, int]) -> Array:
        """The mean of each window, given as width and height."""

    def median(self, picture: Array, side: int) -> Array: ...

    def spread(self, picture: Array, side: int) -> Array:
        """Each window's highest value less its lowest."""

    def bilateral(self, picture: Array, side: int, sigma_value: float, sigma_px: float) -> Array: ...

    def doubled(self, picture: Array, *, blend: bool) -> Array: ...

    def costs(self, grey: Array, sources: Sequence[Array], projections: Array, surface: Array, offsets: Array) -> Array:
        """Height x offsets x width: how badly the views match at each inverse depth `surface + offset`.

        Each source's projection (3 x 4) takes the reference's (x, y, 1, inverse depth) there.
        """

    def parallax_px(self, projections: Array, sizes: Array, inverse_depth: Array) -> Array:
        """How far each pixel lies from where it would at infinity, in the source that shows it best."""

    def aggregate(self, costs: Array) -> Array:
        """Semi-global matching, along the two vertical and four diagonal paths."""

    def pick_labels(self, total: Array, costs: Array) -> tuple[Array, Array]:
        """Each pixel's cheapest label in `total`, with its fraction, and the plain cost there."""

    def plausible(self, tight: Array, wide: Array) -> tuple[Array, Array, Array]:
        """Each pixel's lowest cost, and the first and last plane that come near it.

        The wide window's costs choose among the planes that the tight one's allow, but never against its first choice.
        """
