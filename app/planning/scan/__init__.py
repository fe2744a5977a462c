"""A scan's planner: legs round the target, flown through space that was seen to be free."""
