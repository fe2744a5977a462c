"""Missions that are made from a user's files: footage, or another station's archive."""
