"""Several drones at once: where each may fly, how they keep apart, and the flight of one of them."""
