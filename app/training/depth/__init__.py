"""Training and scoring of the networks that see depth in one picture."""
