"""The Go to: fly to a point through an unknown place."""
