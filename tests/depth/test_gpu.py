"""The choice of device, and what happens when a GPU fails. Torch on the CPU stands in for the card."""

import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from app.depth.stereo import gpu, gpu_sweep
from app.depth.stereo.gpu import Shrinking, best_device, device_warnings, on_best_device
from app.depth.stereo.gpu_sweep import pole_and_wall
from app.depth.stereo.sweep import SweepStereo
from app.errors import BadInput, MeshpilotError
from app.networks import device, sweep_matching
from app.networks.device_faults import is_out_of_memory
from app.networks.sweep_engine import TorchEngine
from app.networks.sweep_filters import window_means
from benchmarks.running import ROOT

SCENE = pole_and_wall(256, 192)
DEFAULT = SweepStereo()
FULL = "CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of 1.95 GiB"


class Cramped:
    def __init__(self, most_px):
        self.most_px, self.widths, self.held = most_px, [], []

    def measure(self, reference, sources, depths):
        self.widths.append(reference.camera.width)
        volume = np.zeros(1)
        if max(view.camera.width for view in (reference, *sources)) > self.most_px:
            self.held.append(weakref.ref(volume))
            raise torch.OutOfMemoryError(FULL)
        self.leaked = any(earlier() is not None for earlier in self.held)
        return SweepStereo().measure(reference, sources, depths)


@pytest.fixture
def card(monkeypatch):
    """Gives the class of the card's engine, for a test to break."""

    class Card(TorchEngine):
        most_px = 10**6

        def __init__(self, _):
            super().__init__("cpu")

        def costs(self, grey, *others):
            if grey.shape[1] > self.most_px:
                raise torch.OutOfMemoryError(FULL)
            return super().costs(grey, *others)

    monkeypatch.delenv("MESHPILOT_DEVICE", raising=False)
    monkeypatch.setattr(gpu, "_has_card", lambda: True)
    monkeypatch.setattr(device, "try_gpu", lambda: None)
    monkeypatch.setattr(gpu_sweep, "TorchEngine", Card)
    for name in ("_torch_fault", "_trial_fault"):
        monkeypatch.setattr(gpu, name, getattr(gpu, name).__wrapped__)  # Uncached.
    return Card


def failing(message):
    def fail(*_):
        raise RuntimeError(message)

    return fail


def assert_on_cpu(stereo, cause, plain=DEFAULT):
    assert np.array_equal(stereo.measure(*SCENE).depth, plain.measure(*SCENE).depth)
    (warning,) = stereo.warnings
    assert cause in warning and "\n" not in warning
    assert stereo.device == "cpu"


def test_a_smaller_map_has_the_references_size_and_geometry_and_the_size_is_remembered():
    cramped = Cramped(200)
    stereo = Shrinking(cramped)
    assert stereo.warnings == []
    measured, _ = stereo.measure(*SCENE), stereo.measure(*SCENE)
    assert cramped.widths == [256, 184, 184]
    assert not cramped.leaked
    assert measured.view is SCENE[0] and measured.depth.dtype == np.float32
    x_m, _, z_m = measured.points_camera()[measured.depth > 0].T
    assert len(z_m) > 0.6 * 256 * 192
    off_wall_m, off_pole_m = z_m - 4 - 0.4 * x_m, z_m - 2.4
    assert abs(np.median(off_wall_m)) < 0.01
    assert np.mean(np.minimum(abs(off_wall_m), abs(off_pole_m)) < 0.1) > 0.97
    (warning,) = stereo.warnings
    assert "Memory ran out" in warning and "71 %" in warning


@pytest.mark.parametrize(
    "message",
    [
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_torchs_libraries_run_out_of_memory_in_words_of_their_own(message):
    assert is_out_of_memory(RuntimeError(message))


def test_threads_that_run_out_together_shrink_once():
    stereo = Shrinking(Cramped(200))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: stereo.measure(*SCENE), range(4)))
    assert "71 %" in stereo.warnings[0]


def test_shrinking_ends_and_hides_no_other_error(monkeypatch):
    cramped = Cramped(10)
    with pytest.raises(MeshpilotError, match="Memory ran out even for the smallest"):
        Shrinking(cramped).measure(*SCENE)
    assert cramped.widths == [256, 184, 128]
    monkeypatch.setattr(cramped, "measure", failing("a bug"))
    with pytest.raises(RuntimeError, match="a bug"):
        Shrinking(cramped).measure(*SCENE)


def test_a_sound_card_is_used_and_shrinks_and_at_last_gives_way_to_the_cpu(card):
    stereo = on_best_device(SweepStereo())
    sent = pickle.loads(pickle.dumps(stereo))
    assert (best_device(), device_warnings(), stereo.warnings) == ("cuda", [], [])
    card.most_px = 150
    assert stereo.measure(*SCENE).depth.any()
    assert stereo.device == "cuda" and "50 %" in stereo.warnings[0]
    card.most_px = 10
    assert_on_cpu(sent, "Memory ran out")


def test_brackets_never_come_from_smaller_pictures(card):
    plain = SweepStereo(brackets=True)
    card.most_px = 200
    assert_on_cpu(on_best_device(plain), "CUDA out of memory", plain)


def test_an_error_in_mid_flight_goes_to_the_cpu_for_good(card):
    stereo = on_best_device(SweepStereo())
    card.download = failing("CUDA error: unspecified launch failure\nFor debugging consider passing...")
    assert_on_cpu(stereo, "unspecified launch failure")
    del card.download
    assert_on_cpu(stereo, "unspecified launch failure")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (failing("CUDA error: no kernel image is available"), "no kernel image"),
        (lambda *given: window_means(*given).half().float(), "differed from the CPU's"),
    ],
)
def test_a_card_that_fails_the_trial_is_not_used(card, monkeypatch, broken, cause):
    monkeypatch.setattr(sweep_matching, "window_means", broken)
    assert_on_cpu(on_best_device(SweepStereo()), cause)


def test_a_card_that_torch_cannot_use_is_named_or_refused_if_asked_for(card, monkeypatch):
    monkeypatch.setattr(device, "try_gpu", failing("The NVIDIA driver on your system is too old. Please update it."))
    assert best_device() == "cpu" and "too old" in device_warnings()[0]
    assert_on_cpu(on_best_device(SweepStereo()), "too old")
    monkeypatch.setenv("MESHPILOT_DEVICE", "cuda")
    with pytest.raises(BadInput, match="too old"):
        best_device()


def test_torch_without_cuda_says_so(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(RuntimeError, match="built without CUDA"):
        device.try_gpu()


def test_the_setting(card, monkeypatch):
    plain = SweepStereo()
    monkeypatch.setenv("MESHPILOT_DEVICE", "cpu")
    assert best_device() == "cpu" and on_best_device(plain) is plain
    monkeypatch.setattr(gpu, "_has_card", lambda: False)
    for value, message in (("cuda", "no NVIDIA card"), ("gpu", "'auto', 'cpu' or 'cuda'")):
        monkeypatch.setenv("MESHPILOT_DEVICE", value)
        with pytest.raises(BadInput, match=message):
            best_device()


@pytest.mark.skipif(gpu._has_card(), reason="this machine has a GPU")
def test_without_a_card_neither_torch_nor_numba_is_imported():
    code = (
        "import sys; from app.depth.stereo import gpu; gpu.best_device(); gpu.on_best_device(gpu.SweepStereo());"
        "assert not {'torch', 'numba'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
