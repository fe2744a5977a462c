"""GPS fixes, as photos and subtitles give them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Fix:
    longitude_deg: float
    latitude_deg: float
    altitude_m: float | None = None  # Absolute, and often tens of metres off.
    height_m: float | None = None  # Over take-off, by barometer.
    error_m: float | None = None  # Horizontal, as the receiver states it.

    @property
    def is_real(self) -> bool:
        """A receiver with no satellites writes zeros."""
        on_earth = abs(self.longitude_deg) <= 180 and abs(self.latitude_deg) <= 90
        return on_earth and bool(self.longitude_deg or self.latitude_deg)

    def swapped(self) -> Fix:
        return replace(self, longitude_deg=self.latitude_deg, latitude_deg=self.longitude_deg)


@dataclass(frozen=True)
class GpsTrack:
    """The fixes of a video."""

    fixes: Mapping[float, Fix]  # By seconds from its start.
    labelled: bool  # Whether the file says which number is the latitude.
