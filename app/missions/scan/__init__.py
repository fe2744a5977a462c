"""The scan: fly round a target, and make its model."""
