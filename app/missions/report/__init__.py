"""Makes the advice and the pictures that a report shows."""
