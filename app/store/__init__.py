"""The station's database."""
