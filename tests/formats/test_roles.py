import io
import json
import math
import zipfile

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import BadInput
from app.formats.sites.drawing_file import parse_drawing
from app.formats.sites.geojson import from_geojson
from app.formats.sites.roles import region_from
from app.formats.sites.scan_site import site_from
from tests.formats.sites import POINT, TARGET, area, box, collection, on_earth, plan_with
from tests.station.helpers import feature

BED_M = box(4, 5, 6, 7)


def roles(document, file_name="site.geojson"):
    return [each.role for each in region_from(parse_drawing(json.dumps(document).encode(), file_name)).areas]


def site(*features):
    return site_from(from_geojson(plan_with(*features)))


def placemark(name, ring_m=BED_M):
    corners = " ".join(f"{longitude},{latitude}" for longitude, latitude in on_earth(ring_m))
    ring = f"<outerBoundaryIs><LinearRing><coordinates>{corners}</coordinates></LinearRing></outerBoundaryIs>"
    return f"<Placemark><name>{name}</name><Polygon>{ring}</Polygon></Placemark>"


@pytest.mark.parametrize(
    ("properties", "role"),
    [
        ({"ROLE": " No_Fly "}, "no-fly"),
        ({"role": "fence", "name": "No-fly"}, "fence"),
        ({"Name": "Geofence 2"}, "fence"),
        ({"name": "NoFlyZone"}, "no-fly"),
        ({"name": "Pond (keep out)"}, "no-fly"),
        ({"type": "NFZ"}, "no-fly"),
        ({"name": "Shed"}, "target"),
        ({"name": "Neighbour's fence"}, "target"),
        ({"name": "Shed next to the no-fly zone"}, None),
        ({"name": "Pond", "description": "Never fly here: no-fly"}, None),
        ({"name": "Target", "no_fly": True}, None),
        ({"name": "fence", "type": "target"}, None),
        ({"role": "verboten"}, None),
        ({"role": None}, None),
    ],
)
def test_the_role_of_the_only_polygon_in_a_plan(properties, role):
    assert roles(collection(area(BED_M, **properties), POINT)) == [role]


def test_a_polygon_that_could_be_a_zone_is_not_taken_for_the_target():
    bed = area(BED_M)
    assert roles(collection(bed)) == [None]
    assert roles(collection(bed, POINT), "site with no-fly zones.geojson") == [None]
    assert roles(collection(bed, area(BED_M, role="no-fly"), POINT)) == [None, "no-fly"]
    assert roles(collection(bed, bed), "No fly zones (1).geojson") == ["no-fly"] * 2
    assert roles(collection(bed, bed), "fence.geojson") == [None] * 2
    assert roles(collection(bed), "fence.geojson") == ["fence"]


def test_folders_give_roles_in_every_file_of_a_kmz():
    folder = f"<Folder><name>No-fly zones</name><Folder>{placemark('Pond')}{placemark('Target')}</Folder></Folder>"
    link = "<NetworkLink><name>More</name></NetworkLink>"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("doc.kml", f"<kml><Document>{placemark('Target')}{link}</Document></kml>")
        archive.writestr("files/more.KML", f"<kml>{folder}</kml>")
        archive.writestr("__MACOSX/._doc.kml", "\0\5")
    region = region_from(parse_drawing(content.getvalue(), "renamed.zip"))
    assert [each.role for each in region.areas] == ["target", "no-fly", None]
    assert "More is not read" in region.warnings[0]


def test_no_zone_is_dropped_in_silence():
    wire = site(feature("LineString", on_earth([(0, 6), (10, 6)]), role="no-fly", name="Wire"))
    assert wire.no_fly_m[0].bounds == pytest.approx((-1, 5, 11, 7), abs=0.02)
    assert "Wire" in wire.warnings[0]
    mast = site(feature("Point", on_earth([(5, 8)])[0], name="No-fly: mast", radius="2.5 m", heading=None))
    assert mast.no_fly_m[0].contains(shapely.Point(5, 8).buffer(2.499))
    assert site(feature("LineString", on_earth(BED_M), name="NFZ")).no_fly_m[0].area == pytest.approx(4, abs=0.01)
    holed = site(area(box(-4, -9, 15, 9), BED_M, role="fence"))
    assert (holed.fence_m.area, holed.no_fly_m[0].area) == pytest.approx((19 * 18, 4), abs=0.01)
    assert "Path" in site(feature("LineString", on_earth([(0, 6), (10, 6)]), name="Path")).warnings[0]
    for zone, cause in [
        (feature("Point", on_earth([(5, 8)])[0], description="Danger, bees"), "no role"),
        (feature("LineString", on_earth([(0, 6), (10, 6)]), name="Fence"), "no role"),
        (feature("Polygon", [], role="no-fly"), "no outline"),
        (feature("Point", on_earth([(5, 8)])[0], role="no-fly", radius="1,500"), "not clear"),
    ]:
        with pytest.raises(BadInput, match=cause):
            site(zone)
    swapped = feature("Polygon", [[[50, 10], [50.0001, 10], [50, 10.0001]]], role="no-fly")
    target = feature("Polygon", [[[10, 50.0001], [10.0001, 50.0001], [10, 50.0002]]], role="target")
    with pytest.raises(BadInput, match="swapped"):
        site_from(from_geojson(collection(target, swapped, feature("Point", [10, 50], heading=0))))


def test_a_large_zone_keeps_its_true_edge_and_one_on_the_far_side_of_the_earth_is_harmless():
    north = [[98, 14.0001], [102, 14.0001], [102, 16], [98, 16]]
    antipodes = [[-85, -20], [-75, -20], [-75, -10], [-85, -10]]
    across = [[179.9, 13], [-179.9, 13], [-179.9, 15], [179.9, 15]]
    [zone_m] = site(*(feature("Polygon", [ring], role="no-fly") for ring in (north, antipodes, across))).no_fly_m
    assert zone_m.distance(shapely.Point(0, 0)) == pytest.approx(11.06, abs=0.02)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.floats(-60, 60), st.floats(-60, 60), st.floats(0.05, 30)), max_size=4))
def test_zones_come_back_where_they_were_drawn_also_after_an_import(circles_m):
    zones_m = [shapely.Point(x_m, y_m).buffer(radius_m, quad_segs=2) for x_m, y_m, radius_m in circles_m]
    drawn = collection(TARGET, POINT, *(area(zone_m.exterior.coords, name="No-fly") for zone_m in zones_m))
    read_m = site_from(from_geojson(region_from(from_geojson(drawn)).to_geojson())).no_fly_m
    assert all(math.isclose(a.hausdorff_distance(b), 0, abs_tol=0.001) for a, b in zip(zones_m, read_m, strict=True))
