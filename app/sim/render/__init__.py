"""From a scene and a camera pose to the H.264 that a Tello would send."""
