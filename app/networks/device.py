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


def quick_precision(device: torch.device) -> torch.autocast:
    """bfloat16 is three times as fast where the processor has it, and far slower where it has not."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16) if native else torch.autocast("cpu", enabled=False)
