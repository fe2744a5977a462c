"""The default stereo in torch against the one in Numba: on a GPU if there is one, else on the CPU."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from app.depth.interface import Bracket, BracketedMap, DepthRange
from app.depth.stereo.gpu_sweep import Difference, TorchSweep, pole_and_wall
from app.depth.stereo.sweep import SweepStereo
from app.depth.stereo.sweep_cpu import CpuEngine
from app.geometry.camera import Camera
from app.mapping.views import View
from app.networks import sweep_matching
from app.networks.sweep_engine import TorchEngine
from benchmarks.gpu_agreement import photos
from tests.depth.scenes import Scene, pose_at

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
IN_FLIGHT = SweepStereo(brackets=True)
FINAL = SweepStereo(halvings=2, max_planes=128, refinements=7, brackets=True)
LENS, OTHER_LENS = Camera.centred(160, 120, 150.0), Camera(122, 142, 130.0, 135.0, 58.0, 73.0)


def assert_agrees(stereo, scene):
    on_cpu, in_torch = stereo.measure(*scene), TorchSweep(stereo, DEVICE).measure(*scene)
    difference = Difference.between(on_cpu, in_torch)
    assert np.mean(on_cpu.depth > 0) > 0.2
    assert np.mean(on_cpu.bracket.near > 0) > 0.2
    assert difference.is_tolerable(), difference
    assert (in_torch.view, in_torch.depth.dtype) == (scene[0], np.float32)


@pytest.mark.parametrize(
    "sources",
    [
        pytest.param([(LENS, pose_at(1.0, -1.0, 1.1, 0.2))], id="a climb"),
        pytest.param(
            [
                (LENS, pose_at(1.1, -1.6, 1.8, 0.3)),
                (OTHER_LENS, pose_at(0.9, -0.4, 1.8, 0.1)),
                (LENS, pose_at(2.9, -0.7, 1.8, 0.2)),
            ],
            id="sideways, another lens, and one source beyond the nearest planes",
        ),
    ],
)
def test_agrees_on_rendered_scenes(sources, monkeypatch):
    monkeypatch.setattr(sweep_matching, "_BATCH_SAMPLES", 200_000)  # As large pictures are, in several batches.
    scene = Scene()
    reference, *others = (
        View(scene.picture(camera, pose), camera, pose) for camera, pose in [(LENS, pose_at(1, -1, 1.8, 0.2)), *sources]
    )
    assert_agrees(IN_FLIGHT, (reference, others, DepthRange(1.6, math.inf)))


@pytest.mark.parametrize(("name", "stereo"), [("strecha_fountain", IN_FLIGHT), ("temple_ring", FINAL)])
def test_agrees_on_real_photos(shared_data, name, stereo):
    assert_agrees(stereo, photos(shared_data(name), 256 * 192))


def test_brackets_stop_at_a_pole_and_reach_the_wall_beside_it():
    near_m = TorchSweep(IN_FLIGHT, DEVICE).measure(*pole_and_wall(160, 128)).bracket.near
    assert near_m[:, 39:41].max() < 2.4
    assert np.median(near_m[:, 55:70]) > 3.5


def test_the_scans_are_the_cpus_where_every_run_up_reaches_the_edge():
    costs = np.random.default_rng(0).uniform(0, 0.8, (47, 11, 13)).astype(np.float32)
    total = TorchEngine.aggregate(torch.from_numpy(costs).to(DEVICE)).cpu().numpy()
    np.testing.assert_allclose(total, CpuEngine().aggregate(costs), atol=1e-4)


def test_a_bolder_bracket_is_tolerated_far_less_than_a_shyer_one():
    on_cpu = IN_FLIGHT.measure(*pole_and_wall(160, 128))

    def with_pole_moved(factor):
        near_m = on_cpu.bracket.near.copy()
        near_m[30:35, 40] *= factor
        return Difference.between(on_cpu, BracketedMap(on_cpu.view, on_cpu.depth, Bracket(near_m, on_cpu.bracket.far)))

    assert with_pole_moved(0.9).is_tolerable()
    assert not with_pole_moved(1.1).is_tolerable()
    assert not with_pole_moved(math.nan).is_tolerable()


def test_threads_get_the_same_maps():
    stereo, scenes = TorchSweep(SweepStereo(), DEVICE), [pole_and_wall(96, 64), pole_and_wall(104, 72)] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda scene: stereo.measure(*scene), scenes))
    assert all(np.array_equal(stereo.measure(*s).depth, each.depth) for s, each in zip(scenes, together, strict=True))


def test_nothing_strays_to_the_host_or_waits_for_the_device():
    class Downloaded(Exception):
        pass

    class Dry(TorchEngine):
        def download(self, arrays):
            assert all(array.is_meta and array.dtype != torch.float64 for array in arrays)
            raise Downloaded

    with pytest.raises(Downloaded):
        IN_FLIGHT.measure_with(Dry("meta"), *pole_and_wall(64, 48))
