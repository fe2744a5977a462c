from dataclasses import replace

import numpy as np
import pytest

from app.mapping.depth_store import DepthStore, depth_folder
from app.mapping.views import DepthMap, load_view
from tests.depth.scenes import Scene, pose_at, ring


@pytest.fixture(scope="module")
def keyframes(tmp_path_factory):
    return Scene().film(tmp_path_factory.mktemp("pictures"), ring(3))


def measure(keyframe):
    view = load_view(keyframe, 80 * 60)
    return DepthMap(view, np.full(view.image.shape[:2], keyframe.id + 1, np.float32)).halved()


def interrupt_at_the_last(cache_dir, keyframes):
    def interrupted(keyframe):
        if keyframe is keyframes[-1]:
            raise KeyboardInterrupt
        return measure(keyframe)

    with pytest.raises(KeyboardInterrupt), depth_folder(cache_dir, keyframes, "fine") as folder:
        DepthStore(folder, "raw", keyframes).fill(lambda missing: map(interrupted, missing), id)


def finish(cache_dir, keyframes, settings):
    measured = []
    with depth_folder(cache_dir, keyframes, settings) as folder:
        store = DepthStore(folder, "raw", keyframes)
        store.fill(lambda missing: [measured.append(each.id) or measure(each) for each in missing], id)
        for keyframe, stored in store.items():
            assert np.array_equal(stored.depth, measure(keyframe).depth)
            assert np.allclose(stored.view.camera.matrix, measure(keyframe).view.camera.matrix)
    assert not list(cache_dir.iterdir())
    return sorted(measured)


def test_an_interrupted_job_measures_only_what_is_missing(tmp_path, keyframes):
    interrupt_at_the_last(tmp_path, keyframes)
    assert finish(tmp_path, keyframes, "fine") == [2]


def test_other_settings_or_a_moved_keyframe_start_afresh(tmp_path, keyframes):
    interrupt_at_the_last(tmp_path, keyframes)
    assert finish(tmp_path, keyframes, "coarse") == [0, 1, 2]
    interrupt_at_the_last(tmp_path, keyframes)
    moved = [*keyframes[:2], replace(keyframes[2], mission_from_camera=pose_at(0, 0, 1))]
    assert finish(tmp_path, moved, "fine") == [0, 1, 2]
