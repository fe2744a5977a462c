"""What a user does with a finished model: look behind it, measure it, rescale and crop it."""
