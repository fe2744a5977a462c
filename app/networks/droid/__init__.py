"""DROID-SLAM: its network, and the dense bundle adjustment over a graph of keyframes."""
