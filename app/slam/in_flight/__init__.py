"""The tracker as a stage of a flight, and the map that it keeps from one battery to the next."""
