"""A mission's folder: its result files, and the archive in which it travels."""
