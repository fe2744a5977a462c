"""Where the drone may fly."""
