"""What the operator asks of a flight, checked and laid out before it starts."""
