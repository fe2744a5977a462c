"""Chooses a job's tracker and depth method, and tries them before a flight."""
