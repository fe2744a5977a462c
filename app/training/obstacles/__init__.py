"""Renders and a trainer for the rig's obstacle CNN."""
