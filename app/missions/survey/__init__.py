"""The survey: find an area's buildings, and give each drone of a fleet a route over them."""
