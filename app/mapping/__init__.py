"""The map: keyframes, and the caches made from them."""
