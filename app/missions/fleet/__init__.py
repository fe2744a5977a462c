"""The stages that each drone of a fleet has, besides its pilot."""
