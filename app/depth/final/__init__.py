"""The depth maps of a finished map."""
