"""The queue of work in the background, and its processes."""
