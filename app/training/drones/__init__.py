"""Renders, trainer and measure of the drone detector."""
