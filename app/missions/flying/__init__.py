"""What all flights share until the drones are down: the checks, the open drones, the common stages and the run."""
