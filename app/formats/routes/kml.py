"""A route as one KML line. It holds no other shape, since an app that imports it may fly whatever it finds."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from app.formats.routes.itinerary import Itinerary


def kml_file(itinerary: Itinerary) -> bytes:
    places_m = [waypoint.place_m for waypoint in itinerary.waypoints]
    corners = zip(itinerary.lat_lon_deg(places_m), places_m, strict=True)
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    SubElement(document, "name").text = itinerary.name
    mark = SubElement(document, "Placemark")
    SubElement(mark, "name").text = itinerary.name
    SubElement(mark, "description").text = "Heights are above the take-off point, where the line starts and ends."
    line = SubElement(mark, "LineString")
    SubElement(line, "altitudeMode").text = "relativeToGround"
    SubElement(line, "coordinates").text = " ".join(
        f"{lon:.7f},{lat:.7f},{z_m:.1f}" for (lat, lon), (*_, z_m) in corners
    )
    indent(root)
    return tostring(root, encoding="UTF-8", xml_declaration=True)
