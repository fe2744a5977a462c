"""All that runs on torch, on a CPU or a GPU."""
