"""All that runs on torch, on a CPU or a GPU. It imports no library but torch, NumPy, SciPy and OpenCV."""
