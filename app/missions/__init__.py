"""What is done for each kind of mission, from its checks to its results, out of the parts below."""
