"""The simulator: the only code that knows the truth."""
