"""Trackers other than our own: DROID-SLAM, and the checks that let a flight rely on any of them."""
