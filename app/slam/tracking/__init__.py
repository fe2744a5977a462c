"""Our own keyframe tracker: frames in, a sparse map with no scale out."""
