"""Whether torch can really compute on this machine's GPU."""

import warnings

import torch

from app.networks.device_faults import cause_of


def gpu_fault() -> str | None:
    """Why it cannot, or None if it can."""
    if torch.version.cuda is None:
        return f"torch {torch.__version__} was built without CUDA"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They repeat the error, at length.
        try:
            # `torch.cuda.is_available` hides the cause, and passes a card that torch has no kernels for.
            torch.ones(2, device="cuda").sum().item()
        except Exception as error:
            return cause_of(error)
    return None
