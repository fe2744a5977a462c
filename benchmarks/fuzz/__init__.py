"""Fuzzes the parsers that we wrote. Any input must give a result, a `MeshpilotError` or a clean skip, and soon."""
