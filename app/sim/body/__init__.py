"""What every simulated drone has, whatever it speaks: an airframe in moving air, a camera and a radio."""
