"""Work on a user's pictures that makes no model: finding buildings or drones, and calibrating a camera."""
