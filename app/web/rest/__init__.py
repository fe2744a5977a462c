"""The REST API, an area to a file. Each route is a thin door to the station."""
