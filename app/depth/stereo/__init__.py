"""The methods that make one depth map from several pictures, on a CPU or a GPU."""
