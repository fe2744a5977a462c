"""What the networks recognise in a picture: obstacles and other drones."""
