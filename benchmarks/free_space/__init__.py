"""Free space from rendered video, against the truth."""
