"""The sortie of a rig, which knows its position."""
