"""Trains CDS-MVSNet on randomised simulator renders."""
