"""The report's plan, a view from straight above, and the words for directions in it."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import PIL.Image

from app.geometry.arrays import Floats, Image

_MARGIN = 1.2
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_PAGE = ("upper edge", "upper right", "right", "lower right", "lower edge", "lower left", "left", "upper left")


@dataclass(frozen=True, eq=False)
class Plan:
    """North is up if the model's heading is known, and otherwise the mission's x axis."""

    centre: Floats  # x, y
    axes: Floats  # 2 x 2: the picture's right and down, each as x, y.
    pixels_per_unit: float
    north_up: bool
    width: int = 640
    height: int = 480

    @classmethod
    def around(cls, points: Floats, heading_deg: float | None) -> Plan:
        up_rad = math.radians(heading_deg or 0.0)
        axes = np.array([[math.sin(up_rad), -math.cos(up_rad)], [-math.cos(up_rad), -math.sin(up_rad)]])
        turned = points[:, :2] @ axes.T
        low, high = turned.min(axis=0), turned.max(axis=0)
        units_per_pixel = _MARGIN * np.max((high - low) / (cls.width, cls.height))
        return cls((low + high) / 2 @ axes, axes, float(1 / units_per_pixel), heading_deg is not None)

    def pixels(self, points: Floats) -> Floats:
        return (points[..., :2] - self.centre) @ self.axes.T * self.pixels_per_unit + (self.width / 2, self.height / 2)

    def places(self, pixels: Floats) -> Floats:
        return (pixels - (self.width / 2, self.height / 2)) / self.pixels_per_unit @ self.axes + self.centre

    @property
    def bar(self) -> float:
        """A round length for a scale bar."""
        longest = self.width / 4 / self.pixels_per_unit
        power = 10.0 ** math.floor(math.log10(longest))
        return power * max(digit for digit in (1, 2, 5) if digit == 1 or digit * power <= longest)

    def side(self, bearing_rad: float) -> str:
        """Names a direction that is counter-clockwise from the mission's x axis."""
        right, down = self.axes @ (math.cos(bearing_rad), math.sin(bearing_rad))
        eighth = round(math.atan2(right, -down) / (math.pi / 4)) % 8
        return f"the {_COMPASS[eighth]}" if self.north_up else f"the plan's {_PAGE[eighth]}"


@dataclass(frozen=True, eq=False)
class Pictures:
    plan: Plan
    from_above: bytes  # A JPEG of the plan's size.
    track: str  # This and the next three are SVG paths over it.
    dots: str
    looks: str
    lost: str
    start: str  # "x y"
    views: tuple[tuple[str, bytes], ...]  # Each a caption and a JPEG.
    coverage: tuple[tuple[str, bytes], ...] = ()  # The same, painted good, weak and unseen.


@dataclass(frozen=True, eq=False)
class JourneyPicture:
    plan: Plan
    from_above: bytes  # The floor plan, as a JPEG of the plan's size.
    track: str  # This and the next two are SVG paths over it.
    fence: str
    zones: str
    marks: tuple[tuple[str, str], ...]  # Each a kind of place, and "x y".


@dataclass(frozen=True, eq=False)
class SurveyMap:
    plan: Plan
    from_above: bytes  # A JPEG of the ground, as far as any picture shows it.
    area: str  # This and the next two are SVG paths over it.
    fence: str
    zones: str
    buildings: tuple[tuple[str, str, float], ...]  # Each a path, "x y", and a confidence.
    routes: tuple[tuple[int, str, str], ...]  # Each a drone, a path, and its pad's "x y".
    cells: tuple[tuple[str, str, float, str], ...]  # Each a path, "x y", its highest confidence, and its state.
    cell_px: float


ReportPictures = Pictures | JourneyPicture | SurveyMap


def svg_path(lines: Iterable[Floats]) -> str:
    """Each line is N x 2 pixels."""
    return "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in line) for line in lines)


def pixel_grid(width: int, height: int) -> Floats:
    return np.dstack(np.meshgrid(np.arange(width, dtype=float), np.arange(height, dtype=float)))


def jpeg_of(picture: Image) -> bytes:
    content = io.BytesIO()
    PIL.Image.fromarray(picture).save(content, "JPEG", quality=85)
    return content.getvalue()
