"""The pilot: the only stage that talks to the drone."""
