import io
import zipfile

import pytest
import shapely

from app.errors import BadInput
from app.formats.sites.drawing_file import parse_drawing
from app.formats.sites.geojson import from_geojson
from app.formats.sites.survey_site import SurveySite, survey_site
from app.geometry.survey_grid import CellGrid
from tests.formats.sites import area, box, collection, on_earth
from tests.station.helpers import TAKEOFF, feature

Ring = list[tuple[float, float]]
WEST, EAST, INNER = box(0, 0, 100, 100), box(500, 0, 600, 100), box(40, 40, 60, 60)


def parts(*rings_m: Ring) -> dict:
    return feature("MultiPolygon", [[on_earth(ring_m)] for ring_m in rings_m])


def targets(*rings_m: Ring) -> list[dict]:
    return [area(ring_m, role="target") for ring_m in rings_m]


def site_of(*features: dict) -> SurveySite:
    return survey_site(from_geojson(collection(*features))).seen_from(TAKEOFF)


@pytest.mark.parametrize("features", [[parts(WEST, EAST)], targets(WEST, EAST)])
def test_separate_pieces_get_cells_and_the_ground_between_gets_none(features: list[dict]) -> None:
    site = site_of(*features)
    assert site.area_m.area == pytest.approx(20_000, abs=10)
    assert "2 pieces" in site.notes[0]
    along_m = CellGrid(site.area_m, 25.0).centres_m[:, 0]
    assert ((along_m < 100).sum(), (along_m > 500).sum(), len(along_m)) == (16, 16, 32)


@pytest.mark.parametrize(
    ("features", "area_m2"),
    [
        ([parts(WEST)], 10_000),
        ([parts(WEST, box(100, 100, 200, 200))], 20_000),
        (targets(WEST, box(50, 0, 150, 100)), 15_000),
        ([area(WEST, INNER, role="target"), *targets(INNER)], 10_000),
    ],
)
def test_pieces_that_meet_are_one_area_with_no_zone(features: list[dict], area_m2: float) -> None:
    site = site_of(*features)
    assert isinstance(site.area_m, shapely.Polygon)
    assert (site.area_m.area, site.no_fly_m) == (pytest.approx(area_m2, abs=1), ())


def test_a_hole_in_one_piece_is_a_zone() -> None:
    [zone_m] = site_of(area(WEST, INNER, role="target"), *targets(EAST)).no_fly_m
    assert zone_m.bounds == pytest.approx((40, 40, 60, 60), abs=0.01)


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ([area(WEST), area(EAST)], "2 polygons with no role.*target"),
        ([parts(WEST, INNER)], "2 polygons with no role"),
        ([parts(WEST, box(20_000, 0, 20_100, 100))], "km across"),
        ([parts(*(box(9 * n, 0, 9 * n + 5, 5) for n in range(101)))], "101 pieces"),
    ],
)
def test_pieces_in_doubt_or_past_a_limit_are_refused(features: list[dict], cause: str) -> None:
    with pytest.raises(BadInput, match=cause):
        site_of(*features)


@pytest.mark.parametrize(("link", "warnings"), [("layers/a.kml", 0), ("zones.kml", 1)])
def test_only_a_link_that_leaves_the_kmz_gets_a_warning(link: str, warnings: int) -> None:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("doc.kml", f"<kml><NetworkLink><Link><href>{link}</href></Link></NetworkLink></kml>")
        archive.writestr("layers/a.kml", "<kml/>")
    assert len(parse_drawing(content.getvalue(), "a.kmz").warnings) == warnings


def test_a_shapefile_is_named() -> None:
    with pytest.raises(BadInput, match=r"shapefile.*as GeoJSON"):
        parse_drawing(b"\0\0\x27\x0a" + bytes(96), "area.shp")
