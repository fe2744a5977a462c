"""Gives an imported map its scale, its up and its place on the Earth."""
