"""One data folder's missions, and the processes that work on them. It computes nothing heavy itself."""
