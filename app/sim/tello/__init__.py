"""A simulated Tello, and the rig that takes its commands."""
