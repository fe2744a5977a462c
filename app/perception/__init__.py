"""What the networks recognise in a picture: obstacles, other drones and buildings."""
