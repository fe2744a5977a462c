"""The orbit paper's policy: from the distance to a cloud to the next step round it."""
