"""Key points (straight, turn, crossroad) on the map. Each picture gives one sighting, and sightings vote."""

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose, camera_yaw_rad
from app.messages import Junction, KeyPoint
from app.planning.corridors.level_scan import level_ranges_m
from app.planning.corridors.sightings import Corridor, CorridorReader, Sighting

_LEAST_SIGHTINGS = 3
_CLEAR_M = (3.0, 6.0)  # A junction so far ahead is plain to see.
_SAME_JUNCTION_M = 2.0
_STRAIGHTS_APART_M = 3.0  # From each other, and from a junction.


class KeyPointFinder:
    def __init__(self) -> None:
        self.points: tuple[KeyPoint, ...] = ()
        self.shown: KeyPoint | None = None  # By the last picture alone.
        self._reader = CorridorReader()
        self._junctions: list[_Tally] = []
        self._straights: list[_Tally] = []

    def add(self, camera: Camera, mission_from_camera: Pose, depth_m: Floats) -> bool:
        """Whether `points` changed. Depth is along the axis, of any size, and 0 or NaN where it is unknown."""
        eye_m, yaw_rad = complex(*mission_from_camera.translation[:2]), camera_yaw_rad(mission_from_camera)
        reading = self._reader.read(eye_m, yaw_rad, level_ranges_m(camera, mission_from_camera, depth_m))
        self.shown = None if reading is None else reading[1].key_point
        if reading is None:
            return False
        self._count(*reading)
        before, self.points = self.points, self._elected()
        return self.points != before

    def _count(self, corridor: Corridor, sighting: Sighting) -> None:
        ahead_m = corridor.local_m(sighting.place_m).real
        if sighting.kind is Junction.STRAIGHT:
            _tally_at(self._straights, sighting, _STRAIGHTS_APART_M).add(sighting, _weight(ahead_m))
            unbroken_to_m = 0.0 if None in sighting.is_open else _CLEAR_M[1]
        else:
            _tally_at(self._junctions, sighting, _SAME_JUNCTION_M).add(sighting, _weight(ahead_m))
            unbroken_to_m = min(ahead_m - _SAME_JUNCTION_M, _CLEAR_M[1])
        for tally in self._junctions:
            missed_at_m = corridor.local_m(tally.place_m).real
            if corridor.holds(tally.place_m) and _CLEAR_M[0] < missed_at_m < unbroken_to_m:
                tally.against += _weight(missed_at_m)

    def _elected(self) -> tuple[KeyPoint, ...]:
        elected = [tally.verdict for tally in self._junctions if tally.carried]
        elected = [each for each in elected if each.kind is not Junction.STRAIGHT]
        for tally in self._straights:
            if tally.carried and all(abs(tally.place_m - each.place_m) > _STRAIGHTS_APART_M for each in elected):
                elected.append(tally.verdict)
        return tuple(each.key_point for each in elected)


class _Tally:
    """The sightings of one place, which may come from any of its sides."""

    def __init__(self, first: Sighting) -> None:
        self.place_m, self._axis = first.place_m, first.axis
        self._votes = np.zeros(4)  # That each side is open.
        self._sightings, self._weight, self.against = 0, 0.0, 0.0

    def add(self, sighting: Sighting, weight: float) -> None:
        self._sightings += 1
        self._weight += weight
        share, quarters = weight / self._weight, round(float(np.angle(sighting.axis / self._axis)) / (np.pi / 2))
        self.place_m += share * (sighting.place_m - self.place_m)
        self._axis *= (sighting.axis / self._axis / 1j**quarters) ** share
        self._votes += weight * np.roll([{True: 1, False: -1, None: 0}[each] for each in sighting.is_open], quarters)

    @property
    def carried(self) -> bool:
        return self._sightings >= _LEAST_SIGHTINGS and self._weight > self.against

    @property
    def verdict(self) -> Sighting:
        return Sighting(self.place_m, self._axis, tuple((self._votes > 0).tolist()))


def _tally_at(tallies: list[_Tally], sighting: Sighting, within_m: float) -> _Tally:
    """The nearest, or a new one among them."""
    nearest = min(tallies, key=lambda tally: abs(tally.place_m - sighting.place_m), default=None)
    if nearest is None or abs(nearest.place_m - sighting.place_m) > within_m:
        tallies.append(nearest := _Tally(sighting))
    return nearest


def _weight(ahead_m: float) -> float:
    """Depth is the better, the nearer it is."""
    return max(ahead_m, _CLEAR_M[0]) ** -2
