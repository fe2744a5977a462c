"""From a drawing on a map (GeoJSON, KML) to the site of a flight, and a plan back to a file."""
