"""One camera's way to a goal through an unknown place."""
