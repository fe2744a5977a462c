"""How orders reach a running flight, and how its news gets out."""
