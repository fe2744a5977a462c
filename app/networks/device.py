"""Whether torch can really compute on this machine's GPU."""

import warnings

import torch


def try_gpu() -> None:
    """Raises what stands in the way. `torch.cuda.is_available` hides that, and passes a card that has no kernels."""
    if not torch.backends.cuda.is_built():
        raise RuntimeError(f"torch {torch.__version__} was built without CUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They repeat the error, at length.
        torch.ones(2, device="cuda").sum().item()
