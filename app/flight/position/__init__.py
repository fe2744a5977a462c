"""Where the drone is now, from the camera's late pose and the drone's own motion."""
