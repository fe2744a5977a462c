"""Finds a scan's target, and what of it is good, weak and unseen."""
