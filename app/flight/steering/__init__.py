"""From a path or a waypoint to sticks and manoeuvres."""
