"""Runs stages and tasks: gives them their processes and their clock, and lands what they leave in the air."""
