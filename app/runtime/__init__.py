"""The runners that give stages their processes and their clock."""
