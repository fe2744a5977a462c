"""Carries a MAVLink drone's messages, video and RTK corrections."""
