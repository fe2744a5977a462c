import shutil

import cv2
import numpy as np
import pytest
from filelock import FileLock

from app.depth.stereo.cds import CdsStereo
from app.depth.stereo.cds_weights import load_network
from app.errors import BadInput, Conflict
from app.mapping.views import DepthMap
from app.resources import resource_path
from app.training.learning_curve import Curve
from app.training.mvs.check import MvsCheck
from app.training.mvs.learner import Learner
from app.training.mvs.recipe import Recipe, lesson_at
from app.training.mvs.renders import cached_renders
from app.training.mvs.run import run_training
from app.training.mvs.samples import draw_sample
from benchmarks.depth import read_case, relative_errors

SHIPPED = resource_path("models") / "cds-mvsnet.safetensors"
BRIEF = Recipe(
    minutes=0.001,
    scenes=1,
    renders_per_scene=2,
    validation_scenes=1,
    validation_renders_per_scene=2,
    validation_side_px=64,
)


@pytest.fixture(scope="module")
def work_dir(tmp_path_factory):
    """One scene stands for both of a brief run's, since each takes seconds to build."""
    folder = tmp_path_factory.mktemp("work")
    cached_renders(folder, [0], 2)
    shutil.copy(folder / "v1-scene-0-2.npy", folder / "v1-scene-1-2.npy")
    return folder


def likeness(sample, depth_gain):
    """The correlation of the reference's fine detail with that of its source, warped by the depth."""
    reference, source = sample.views
    points = DepthMap(reference, np.maximum(sample.depth * depth_gain, 0.1)).points_camera()
    pixels = source.camera.project((source.mission_from_camera.inverse() @ reference.mission_from_camera).apply(points))
    greys = [view.image.mean(axis=2, dtype=np.float32) for view in sample.views]
    seen, other = (grey - cv2.GaussianBlur(grey, (0, 0), 3) for grey in greys)
    warped = cv2.remap(other, pixels.astype(np.float32), None, cv2.INTER_LINEAR)
    return np.corrcoef(seen[sample.depth > 0], warped[sample.depth > 0])[0, 1]


def test_a_samples_pictures_agree_at_its_true_depth(work_dir):
    renders, rng = cached_renders(work_dir, [0], 2), np.random.default_rng(0)
    samples = [draw_sample(renders, (192, 128), 1, 64, rng) for _ in range(8)]
    nearer, true, farther = (np.mean([likeness(sample, gain) for sample in samples]) for gain in (0.99, 1, 1.01))
    assert true > max(nearer, farther, 0.5)
    for sample in samples:
        steps = (sample.depth[sample.depth > 0] - sample.near) / sample.interval
        assert steps.min() > -0.01 and steps.max() < 63.01


def test_learning_reaches_the_last_layer(work_dir):
    renders, learner, rng = cached_renders(work_dir, [0], 2), Learner("cpu", 0), np.random.default_rng(0)
    assert not learner.average.refine_network.res.weight.any()
    for step in range(3):  # A step whose gradient overflows is left out.
        lesson = lesson_at(step, 0.0)
        learner.learn([draw_sample(renders, (64, 64), 1, 48, rng)], lesson.hypothesis_counts, lesson.rate)
    assert learner.average.refine_network.res.weight.any()


def test_an_interrupted_run_carries_on_and_worse_weights_replace_nothing(work_dir, tmp_path):
    def interrupt_at_a_check(line):
        if line.startswith("minute"):
            raise KeyboardInterrupt

    older = shutil.copy(SHIPPED, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        run_training(BRIEF, tmp_path, work_dir, "cpu", interrupt_at_a_check)
    (checkpoint,) = (path.read_bytes() for path in work_dir.rglob("*.safetensors"))
    said = []
    trained = run_training(BRIEF, tmp_path, work_dir, "cpu", said.append)
    assert said[-1].startswith("Carrying on")
    assert trained.path.name == "cds-mvsnet.rejected.safetensors" and older in trained.fault
    assert (tmp_path / SHIPPED.name).read_bytes() == SHIPPED.read_bytes()
    assert trained.path.read_bytes() == checkpoint and load_network(trained.path)
    curve = Curve[MvsCheck].model_validate_json(trained.path.with_suffix(".curve.json").read_bytes())
    assert curve.checks == (trained.kept,)


def test_a_folder_in_use_and_a_damaged_render_are_named(tmp_path):
    with FileLock(tmp_path / "training.lock"), pytest.raises(Conflict, match="Another run"):
        run_training(BRIEF, tmp_path, tmp_path, "cpu", pytest.fail)
    (tmp_path / "v1-scene-0-2.npy").write_bytes(b"")
    with pytest.raises(BadInput, match="Delete it"):
        run_training(BRIEF, tmp_path, tmp_path, "cpu", lambda _: None)


def test_the_rate_follows_the_clock_down_to_zero():
    early, middle, late, last = (lesson_at(1000, progress).rate for progress in (0.1, 0.5, 0.9, 1.01))
    assert early > middle > late > last == 0


def test_the_shipped_weights_meet_their_target_on_real_photos(shared_data):
    network, case = CdsStereo(None), read_case(shared_data("temple_ring"), 15)
    errors = relative_errors(case, (320, 256), lambda *inputs: network.estimate(*inputs).depth)
    assert len(errors) > 100 and np.median(errors) <= 0.005
