import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from app.errors import BadInput
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.geojson import from_geojson
from app.formats.sites.scan_site import circle_region, faults_in_file, site_from, site_with_settings
from tests.formats.sites import collection
from tests.station.helpers import RECTANGLE_M, TAKEOFF, feature, region_geojson

BOUNDS_M = pytest.approx((4, -1.5, 8, 1.5), abs=0.01)
POLYGON, POINT = region_geojson()["features"]
[OUTLINE] = POLYGON["geometry"]["coordinates"]


def read_site(path):
    with faults_in_file(path):
        return site_with_settings(read_drawing(path))


def kml(heading, separator=","):
    corners = "\n\t".join(f"{longitude}{separator}{latitude}{separator}0" for longitude, latitude in OUTLINE)
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>
  <Placemark><MultiGeometry><Polygon><outerBoundaryIs><LinearRing>
    <coordinates>{corners}</coordinates>
  </LinearRing></outerBoundaryIs></Polygon></MultiGeometry></Placemark>
  <Placemark>
    <LookAt><heading>-77</heading></LookAt>{heading}<Point><coordinates>100,14,0</coordinates></Point>
  </Placemark>
</Folder></Document></kml>"""


@pytest.fixture
def read(tmp_path):
    def read_text(content, name="region.geojson", encoding="utf-8"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding=encoding)
        return read_site(tmp_path / name).region_m

    return read_text


@pytest.mark.parametrize(
    "document",
    [
        collection(POLYGON, POINT),
        collection(POINT, feature("MultiPolygon", [[OUTLINE[::-1]]]), {"type": "Feature", "geometry": None}),
        collection(feature("Polygon", [[[*corner, 12.0] for corner in OUTLINE[:-1]]]), POINT),
        collection(feature("Polygon", [[[lon + 360, lat] for lon, lat in OUTLINE]]), POINT),
        collection(POLYGON, feature("Point", [100, 14], Heading="30°"), feature("Point", [100, 14.1], heading=None)),
        collection(POLYGON, feature("Point", [-260, 14], heading=-330)),
    ],
)
def test_geojson_as_programs_write_it(read, document):
    assert read(document).bounds == BOUNDS_M


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_geojson_as_windows_saves_it(read, encoding):
    assert read(region_geojson(), encoding=encoding).bounds == BOUNDS_M


def test_a_projected_crs_is_followed(read):
    to_utm = Transformer.from_crs("OGC:CRS84", "EPSG:32647").transform
    features = (
        feature("Polygon", [[to_utm(*corner) for corner in OUTLINE]]),
        feature("Point", to_utm(100, 14), heading=30),
    )
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32647"}}
    assert read(collection(*features, crs=crs)).bounds == BOUNDS_M
    with pytest.raises(BadInput, match="not in degrees"):
        read(collection(*features))


@pytest.mark.parametrize(
    "heading",
    [
        '<ExtendedData><Data name="heading"><value>30</value></Data></ExtendedData>',
        '<ExtendedData><SchemaData><SimpleData name="HEADING">30.0</SimpleData></SchemaData></ExtendedData>',
        "<Style><IconStyle><heading>30</heading></IconStyle></Style>",
        "<description><![CDATA[<p>Heading: 30</p>]]></description>",
        "<name>Take-off, heading 30</name><Style><IconStyle><heading>0</heading></IconStyle></Style>",
    ],
)
def test_kml_headings(read, heading):
    assert read(kml(heading, separator=", "), "region.KML").bounds == BOUNDS_M


def test_the_heading_of_a_kml_view_is_not_the_drones(read):
    with pytest.raises(BadInput, match="no take-off point"):
        read(kml(""), "region.kml")
    with pytest.raises(BadInput, match="no `heading`"):
        read(kml("<name>Take-off</name>"), "region.kml")


def test_kmz(tmp_path):
    with zipfile.ZipFile(tmp_path / "region.kmz", "w") as archive:
        archive.writestr("doc.kml", kml("<name>heading=30</name>"))
    assert read_site(tmp_path / "region.kmz").region_m.bounds == BOUNDS_M


def test_a_region_across_the_180th_meridian_is_narrow(read):
    corners = [[179.9998, -16.8], [-179.9998, -16.8], [-179.9998, -16.7999], [179.9998, -16.7999]]
    region = read(collection(feature("Polygon", [corners]), feature("Point", [180, -16.8001], heading=0)))
    assert region.bounds[3] - region.bounds[1] == pytest.approx(42.6, abs=0.1)


def test_a_hole_is_kept(read):
    hole = TAKEOFF.to_earth(np.array([[5.0, 0], [6, 0], [6, 1], [5, 1]])).tolist()
    assert read(collection(feature("Polygon", [OUTLINE, hole]), POINT)).area == pytest.approx(11, abs=0.01)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("", "empty"),
        ('{"type": ', "not GeoJSON"),
        ('{"features": [], "features": [1]}', "'features' is given twice"),
        (collection(POLYGON, POINT, meshpilot={"version": 2}), "newer meshpilot"),
        (collection(POLYGON, POINT, meshpilot={"version": 1, "celing_m": 3}), "'celing_m' is wrong"),
        ("[" * 100_000, "not GeoJSON"),
        (" " * 5_000_001, "larger than"),
        (collection(POINT), "no polygon"),
        (collection(feature("polygon", [OUTLINE]), POINT), "'polygon' is not a GeoJSON type"),
        ({"features": []}, "lacks its 'type'"),
        (POLYGON, "no take-off point"),
        (collection(POLYGON, POLYGON, POINT), "no role, nor have 1 more"),
        (collection(POLYGON, POINT, POINT), "2 points"),
        (collection(POLYGON, feature("Point", [100, 14], heading="north")), "'north' is not an angle"),
        (collection(POLYGON, feature("Point", [14, 100], heading=0)), "Latitude 100 .* longitude first"),
        (
            collection(
                feature("Polygon", [[[10, 50], [10, 50.0001], [10.0001, 50]]]), feature("Point", [50, 10], heading=0)
            ),
            "swapped",
        ),
        (
            region_geojson([(4, -2), (8, 2), (8, -2), (4, 2)]),
            "crosses itself.* at longitude 100.00002., latitude 14.00004",
        ),
        (region_geojson([(4, 0), (5, 0), (6, 0)]), "narrower"),
        (region_geojson([(4, 0), (5, 0), (4, 0)]), "fewer than three"),
        (region_geojson(np.array(RECTANGLE_M) * 2000), "limit is 100 m"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_refusals_name_the_file_and_the_cause(read, document, cause):
    with pytest.raises(BadInput, match=f"region.geojson: .*{cause}"):
        read(document)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.kml", tmp_path):
        with pytest.raises(BadInput, match="cannot be read"):
            read_site(path)


json_values = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=12)


@given(json_values, json_values)
def test_odd_values_give_a_valid_region_or_a_refusal(coordinates, heading):
    for features in [
        (feature("Polygon", coordinates), POINT),
        (POLYGON, feature("Point", coordinates, heading=heading)),
    ]:
        with suppress(BadInput):
            assert site_from(from_geojson(collection(*features))).region_m.is_valid


def test_a_circle():
    assert circle_region(" 6, -1, 2.5").bounds == pytest.approx((3.5, -3.5, 8.5, 1.5))
    for text in ("", "6,0", "6,0,2,5", "6,0,0", "6,0,-1", "nan,0,1", "6,0,inf", "6,0,5000", "6,0,0.01"):
        with pytest.raises(BadInput):
            circle_region(text)
