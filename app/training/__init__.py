"""Environments and trainers for everything in models/."""
