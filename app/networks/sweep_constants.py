"""The numbers that the default stereo's loops share, in Numba and in torch.

Numba's cache does not notice a change in this file. After one, touch app/depth/stereo/kernels.py.
"""

RADIUS = 2  # Windows are 5 x 5.
OUTSIDE = 1e4  # The grey value beyond a source's edge.
NO_MATCH = 0.8  # Costs are 1 - correlation, and stop here.
MAX_GREY = 128.0  # Greys are centred on zero.
NOISE_VARIANCE = 0.5  # Keeps a blank window from correlating with anything.
MIN_DEPTH_RATIO = 1e-3  # Of a point's depth in a source to that in the reference. Any less is behind the source.
BEST_SHARE, SECOND_SHARE = 0.6, 0.4  # Only the two best sources count, as the others may be hidden.

STEP_PENALTY, JUMP_PENALTY = 0.2, 1.5  # For a neighbour one label off, and for any other.
MIN_DIP = 0.02  # The curvature of the costs from which they can place a depth between two labels,
MAX_FRACTION = 0.7  # this far from the cheapest at most.

# A depth whose cost is within a margin of the best may be the true one. The margin grows with that cost.
MIN_MARGIN, MAX_MARGIN, MARGIN_GROWTH = 0.04, 0.14, 0.5
