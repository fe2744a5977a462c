"""Checks this computer and a drone on the ground."""
