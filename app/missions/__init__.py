"""Which stages make each kind of mission, and when it is done."""
