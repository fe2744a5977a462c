"""meshpilot: a one-camera drone scans a thing by itself and leaves a mesh in metres."""
