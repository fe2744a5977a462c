"""The parts of a one-camera sortie: the opening, the plan or the operator's sticks, and the way home."""
