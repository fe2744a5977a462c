"""Reads a KML document."""

import re
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from app.errors import BadInput
from app.formats.sites.drawing import Drawing, Shape, lower_keys, or_other, places
from app.geometry.arrays import Floats

_EXPORT_AGAIN = "Export it again from the program that drew it."


def add_kml(content: bytes, drawing: Drawing, also_read: Collection[str] = ()) -> None:
    """`also_read` names the files of its KMZ. A link to one of them loses nothing."""
    try:
        root = ElementTree.fromstring(content.lstrip())
        if _tag(root) not in ("kml", "Document", "Folder", "Placemark"):
            raise ValueError(f"it is XML that begins with <{_tag(root):.20}>")
        _add(root, (), drawing, also_read)
    except RecursionError as error:
        raise BadInput(f"It is not KML (it is nested too deeply). {_EXPORT_AGAIN}") from error
    except DefusedXmlException as error:
        raise BadInput(f"It is not KML (it declares XML entities). {_EXPORT_AGAIN}") from error
    except (ParseError, ValueError, LookupError) as error:
        raise BadInput(f"It is not KML ({error}). {_EXPORT_AGAIN}") from error


def _add(element: Element, folders: tuple[str, ...], drawing: Drawing, also_read: Collection[str]) -> None:
    name = element.findtext("{*}name", "").strip()
    match _tag(element):
        case "Placemark":
            properties = _properties(element)
            for shape in or_other(_shapes(element, properties, folders), properties, folders):
                drawing.add(shape)
        case "NetworkLink" if element.findtext("{*}Link/{*}href", "").strip() in also_read:
            pass
        case "NetworkLink" | "GroundOverlay":
            drawing.warnings.append(
                f"The link or picture {name:.40} is not read. If it shows no-fly zones, draw them or import their file."
            )
        case tag:
            if tag == "Document" and not (folders or drawing.shapes):
                drawing.titles.append(name)
            elif name:
                folders = (*folders, name)
            for child in element:
                _add(child, folders, drawing, also_read)


def _shapes(element: Element, properties: dict[str, Any], folders: tuple[str, ...]) -> Iterator[Shape]:
    for child in element:
        match _tag(child):
            case "Polygon":
                outlines = child.findall("{*}outerBoundaryIs/{*}LinearRing")
                if len(outlines) != 1:
                    raise ValueError("a polygon needs one outer boundary")
                rings = [*outlines, *child.iterfind("{*}innerBoundaryIs/{*}LinearRing")]
                yield Shape("polygon", [_places(ring) for ring in rings], properties, folders)
            case "LinearRing":
                yield Shape("polygon", [_places(child)], properties, folders)
            case "LineString":
                yield Shape("line", [_places(child)], properties, folders)
            case "Point":
                yield Shape("point", [_places(child)[:1]], properties, folders)
            case "MultiGeometry":
                yield from _shapes(child, properties, folders)
            case "Track" | "MultiTrack" | "Model":
                yield Shape("other", [], properties, folders)


def _places(element: Element) -> Floats:
    triples = re.sub(r" ?, ?", ",", " ".join(element.findtext("{*}coordinates", "").split())).split()
    positions = [triple.split(",") for triple in triples]
    try:
        if any(len(position) > 3 for position in positions):
            raise ValueError("decimal commas")
        return places(positions)
    except (ValueError, IndexError) as error:
        raise BadInput(
            f"Its coordinates ({' '.join(triples)[:40]}...) cannot be read. "
            "Write each as longitude,latitude with decimal points, and spaces between them."
        ) from error


def _properties(placemark: Element) -> dict[str, Any]:
    # The heading of a LookAt or a Camera is where the author's view faced, not the drone.
    return lower_keys(
        {
            "name": placemark.findtext("{*}name"),
            "description": placemark.findtext("{*}description"),
            "style": placemark.findtext("{*}styleUrl"),
            "heading": placemark.findtext("{*}heading"),
            "icon heading": placemark.findtext(".//{*}IconStyle/{*}heading"),
            **{data.get("name", ""): data.findtext("{*}value") for data in placemark.iterfind(".//{*}Data")},
            **{data.get("name", ""): data.text for data in placemark.iterfind(".//{*}SimpleData")},
        }
    )


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
