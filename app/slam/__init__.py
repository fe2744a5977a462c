"""Where the camera was: tracking, adjustment and metric scale."""
