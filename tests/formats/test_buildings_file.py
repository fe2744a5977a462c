import json

import pytest
from shapely import box

from app.errors import BadInput
from app.formats.survey.buildings_file import buildings_from, read_buildings, write_buildings
from app.geometry.buildings import Building

RING = [[10, 50], [10.001, 50], [10.001, 50.001], [10, 50]]


def feature(coordinates=(RING,), kind="Polygon", **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def test_more_buildings_than_a_region_may_hold_come_back_as_written(tmp_path):
    buildings = [Building(box(10 + n / 64, 50, 10.0078125 + n / 64, 50.5), 0.75) for n in range(1100)]
    write_buildings(tmp_path / "b.geojson", buildings)
    assert read_buildings(tmp_path / "b.geojson") == buildings


def test_outlines_from_a_gis_are_read(tmp_path):
    ring = [[500000, 0], [500010, 0], [500010, 10], [500000, 0]]
    document = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}},
        "features": [feature([[ring]], "MultiPolygon"), feature([ring], Confidence="0.5"), feature(ring[0], "Point")],
    }
    (tmp_path / "b.json").write_text(json.dumps(document), "utf-8-sig")
    drawn, detected = read_buildings(tmp_path / "b.json")
    assert (drawn.confidence, detected.confidence) == (1, 0.5)
    assert drawn.outline.bounds[:2] == pytest.approx((9, 0))


@pytest.mark.parametrize(
    ("written", "confidence"), [(" 0,7", 0.7), (None, 1), ("NULL", 1), (" ", 1), ("-1", 1), (0, 0)]
)
def test_a_confidence_may_be_typed_as_text(written, confidence):
    assert buildings_from(feature(confidence=written))[0].confidence == confidence


def test_empty_shapes_are_left_out():
    empty = [{**feature(), "geometry": None}, feature([[]]), feature([], "LineString"), feature([], "Point")]
    assert len(buildings_from({"type": "FeatureCollection", "features": [*empty, feature()]})) == 1


def test_a_geopackage_is_named(tmp_path):
    (tmp_path / "b.gpkg").write_bytes(b"SQLite format 3\0\xa0")
    with pytest.raises(BadInput, match=r"GeoPackage.*as GeoJSON"):
        read_buildings(tmp_path / "b.gpkg")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "COCO"),
        (feature(confidence=87), "confidence of 87.*longitude 10.000000, latitude 50"),
        (feature([RING[:2]]), "no area"),
        (feature(RING[0], "Point"), "no polygon"),
        ({**feature(), "version": 2}, "newer"),
    ],
)
def test_what_is_no_building_is_refused(document, cause):
    with pytest.raises(BadInput, match=cause):
        buildings_from(document)
