"""Missions that are made from a user's footage."""
