"""Reads the errors of torch and its libraries, without importing torch."""

# Only torch's own GPU allocator has a class for it.
_NO_MEMORY = (
    "out of memory",  # CUDA.
    "alloc_failed",  # cuBLAS.
    "allocation_failed",  # cuDNN.
    "can't allocate memory",  # Torch's CPU allocator on Unix,
    "not enough memory",  # and on Windows.
    "insufficient memory",  # OpenCV.
)


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return any(words in str(error).lower() for words in _NO_MEMORY)


def cause_of(error: Exception) -> str:
    """The first sentence. Torch follows it with a page of advice on debugging."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
