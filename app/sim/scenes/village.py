"""A village to survey: hamlets and lone farms among fields. The drones stand in a row along y, at its edge."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import shapely
from numpy.random import Generator
from shapely import LineString, Point, Polygon

from app.geometry.arrays import Floats
from app.sim.scenes import village_plots as plots
from app.sim.scenes.buildings import free_wall, van
from app.sim.scenes.clutter import foliage, woods
from app.sim.scenes.scene import Part, Plot, Scene, placed
from app.sim.scenes.shapes import lathe
from app.sim.scenes.site import any_sun
from app.sim.scenes.village_houses import any_house
from app.sim.unit import random_stream

AREA_M = shapely.box(-10.0, -100.0, 140.0, 100.0)
_BUILDABLE_M = shapely.box(12.0, -96.0, 136.0, 96.0)
_LAND_M = AREA_M.buffer(25.0, join_style="mitre")
_SCAN_ROOM_M = 12.0  # Is left free round a lone farm.
_HAMLETS_APART_M = 75.0
_WOODS_M = 260.0
_TRIES = 60


@dataclass(frozen=True)
class _Country:
    houses: int
    hamlets: int
    trees: int
    longest_m: float = 15.0  # Of a house.
    gap_m: float = 3.0  # The least, between houses.
    gaudiness: float = 0.0
    dryness: float = 0.0
    sun_deg: tuple[float, float] = (38, 58)


def village(seed: int, rng: Generator) -> Scene:
    return _Village(rng, _Country(int(rng.integers(30, 39)), hamlets=3, trees=80)).scene(seed)


def random_village(seed: int) -> Scene:
    """For training: denser, gaudier and drier ones too. No seed gives the layout or the textures of `village`."""
    rng = random_stream(seed, "training village")
    houses, hamlets, trees = rng.integers((45, 3, 40), (90, 6, 160)).tolist()
    country = _Country(houses, hamlets, trees, rng.uniform(11, 22), rng.uniform(0.6, 3.5), 0.2, 0.4, (25, 75))
    return _Village(rng, country).scene(int(rng.integers(2**40, 2**41)))


@dataclass
class _Village:
    rng: Generator
    country: _Country
    built: list[Part] = field(default_factory=list)
    loose: list[Part] = field(default_factory=list)
    roofs_m: list[Polygon] = field(default_factory=list)
    taken_m: list[Polygon] = field(default_factory=list)

    def scene(self, seed: int) -> Scene:
        rng, centres_m = self.rng, self._hamlet_centres_m()
        lines_m = self._road_lines_m(centres_m)
        roads = [plots.road(rng, line_m) for line_m in lines_m]
        self.taken_m += [road.outline_m for road in roads]
        self._farms(centres_m)
        farms, streets_m = len(self.roofs_m), shapely.MultiLineString(lines_m)
        for index in range(self.country.houses - farms):
            self._house_in_hamlet(centres_m[index % len(centres_m)], streets_m)
        gardens_m = shapely.union_all(shapely.buffer(self.roofs_m, 7.0, quad_segs=2))
        ground = plots.fields(rng, _LAND_M, gardens_m, self.country.dryness)
        ground += [plots.yard(rng, roof_m) for roof_m in self.roofs_m if rng.random() < 0.6]
        ground += self._patches() + roads
        self._walls_and_cars(lines_m)
        self._trees()
        clutter = self.loose + placed([woods(rng, _WOODS_M)], *AREA_M.centroid.coords[0])
        sun = any_sun(rng, self.country.sun_deg)
        return Scene(seed, self.built, clutter, sun, buildings_m=tuple(self.roofs_m), plots=tuple(ground))

    def _hamlet_centres_m(self) -> list[Floats]:
        centres_m: list[Floats] = []
        for _ in range(4 * _TRIES):
            spot_m = self._anywhere_m(margin_m=18.0)
            if all(math.dist(spot_m, other_m) > _HAMLETS_APART_M for other_m in centres_m):
                centres_m.append(spot_m)
        return sorted(centres_m[: self.country.hamlets], key=lambda centre_m: centre_m[1])

    def _road_lines_m(self, centres_m: list[Floats]) -> list[LineString]:
        """One road through all the hamlets, and a lane out of each."""
        _, south_m, east_m, north_m = _LAND_M.bounds
        stops_m = [np.array([centres_m[0][0], south_m]), *centres_m, np.array([centres_m[-1][0], north_m])]
        legs_m = list(pairwise(stops_m))
        legs_m += [(centre_m, np.array([east_m, centre_m[1] + self.rng.normal(0, 25)])) for centre_m in centres_m]
        return [plots.winding(self.rng, *leg_m) for leg_m in legs_m]

    def _farms(self, centres_m: list[Floats]) -> None:
        """Small houses with room round them to be scanned. The first is the nearest to the drones."""
        for near_pads in (True, False, False):
            house = any_house(self.rng, 9.0, self.country.gaudiness)
            for _ in range(_TRIES):
                spot_m = self.rng.uniform((20, -40), (32, 40)) if near_pads else self._anywhere_m(8.0)
                turn_rad = self.rng.uniform(0, math.tau)
                roof_m = plots.put(house.roof_m, spot_m, turn_rad)
                if min(math.dist(spot_m, centre_m) for centre_m in centres_m) > 38 and self._is_free(roof_m, 4.0):
                    self._raise(placed(house.parts, spot_m[0], spot_m[1], turn_rad), roof_m, _SCAN_ROOM_M)
                    break

    def _house_in_hamlet(self, centre_m: Floats, streets_m: shapely.Geometry) -> None:
        """As near the middle as there is room, and mostly square to the nearest street."""
        house = any_house(self.rng, self.country.longest_m, self.country.gaudiness)
        for attempt in range(_TRIES):
            spot_m = centre_m + self.rng.normal(0, 7.0 + 0.008 * attempt**2, 2)
            (x_m, y_m), (street_x_m, street_y_m) = shapely.shortest_line(Point(spot_m), streets_m).coords
            turn_rad = math.atan2(street_y_m - y_m, street_x_m - x_m) + self.rng.integers(4) * math.pi / 2
            turn_rad += self.rng.normal(0, 0.15)
            roof_m = plots.put(house.roof_m, spot_m, turn_rad)
            if self._is_free(roof_m, self.country.gap_m):
                self._raise(placed(house.parts, spot_m[0], spot_m[1], turn_rad), roof_m, 0.0)
                return

    def _raise(self, parts: list[Part], roof_m: Polygon, room_m: float) -> None:
        self.built += parts
        self.roofs_m.append(roof_m)
        self.taken_m.append(roof_m.buffer(room_m, quad_segs=2))

    def _patches(self) -> list[Plot]:
        patches = []
        for _ in range(len(self.roofs_m)):
            x_m, y_m = self.rng.uniform((2.5, 2.0), (8.0, 5.0))
            turn_rad = self.rng.uniform(0, math.pi)
            shape_m = plots.put(shapely.box(-x_m, -y_m, x_m, y_m), self._near_a_house_m(16.0), turn_rad)
            if self._is_free(shape_m, 1.0):
                patches.append(plots.patch(self.rng, shape_m, turn_rad))
                self.taken_m.append(shape_m)
        return patches

    def _walls_and_cars(self, lines_m: list[LineString]) -> None:
        for _ in range(len(self.roofs_m)):
            half_m, turn_rad, spot_m = self.rng.uniform(3, 9), self.rng.uniform(0, math.pi), self._near_a_house_m(10.0)
            if self._take(plots.put(shapely.box(-half_m, -0.2, half_m, 0.2), spot_m, turn_rad)):
                self.built += placed(free_wall(self.rng, 2 * half_m, 1.6, "masonry"), spot_m[0], spot_m[1], turn_rad)
            spot_m = self._near_a_house_m(9.0)
            if self._take(plots.put(shapely.box(-2.6, -1.0, 2.6, 1.0), spot_m, turn_rad)):
                self.built += placed(van(self.rng), spot_m[0], spot_m[1], turn_rad)
        for line_m in lines_m:
            behind_m, ahead_m = shapely.get_coordinates(line_m)[self.rng.integers(2, 12) + np.arange(2)]
            self.built += placed(van(self.rng), behind_m[0], behind_m[1], math.atan2(*(ahead_m - behind_m)[::-1]))

    def _trees(self) -> None:
        """In gardens, where some overhang a roof, and in copses."""
        copses_m = [self._anywhere_m(5.0) for _ in range(4)]
        for index in range(self.country.trees):
            in_copse_m = copses_m[index % 4] + self.rng.normal(0, 6.0, 2)
            spot_m = in_copse_m if self.rng.random() < 0.35 else self._near_a_house_m(11.0)
            radius_m = self.rng.uniform(1.3, 4.0)
            if self._take(Point(spot_m).buffer(0.45 * radius_m, quad_segs=2)):
                self.loose += placed(_tree(self.rng, radius_m), *spot_m)

    def _anywhere_m(self, margin_m: float) -> Floats:
        low_m, high_m = np.reshape(_BUILDABLE_M.bounds, (2, 2))
        return self.rng.uniform(low_m + margin_m, high_m - margin_m)

    def _near_a_house_m(self, spread_m: float) -> Floats:
        roof_m = self.roofs_m[self.rng.integers(len(self.roofs_m))]
        return roof_m.centroid.coords[0] + self.rng.normal(0, spread_m, 2)

    def _is_free(self, shape_m: Polygon, gap_m: float) -> bool:
        return _BUILDABLE_M.contains(shape_m) and not shapely.dwithin(self.taken_m, shape_m, gap_m).any()

    def _take(self, shape_m: Polygon) -> bool:
        if is_free := self._is_free(shape_m, 0.3):
            self.taken_m.append(shape_m)
        return is_free


def _tree(rng: Generator, radius_m: float) -> list[Part]:
    """With fewer and larger sprays than a tree that is seen from near."""
    middle_m = rng.uniform(1.8, 3.0) + 0.8 * radius_m
    crown = foliage(rng, radius_m, 0.5 * radius_m, 36)
    crown = replace(crown, tint=crown.tint * rng.uniform((0.8, 0.85, 0.8), (1.35, 1.25, 1.1)))
    return [
        lathe("bark", [(0.07 * radius_m, 0.0), (0.04 * radius_m, middle_m)], 5),
        *placed([crown], 0, 0, 0, middle_m),
    ]
