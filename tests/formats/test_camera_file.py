import json
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import BadInput
from app.formats.mission.camera_file import fit_camera, read_camera
from app.geometry.camera import Camera

CAMERA = Camera(960, 720, 903.1, 901.4, 496.5, 368.5, (-0.05, 0.08, 0.002, -0.004, 0.0))
FIELDS = asdict(CAMERA)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "camera.json"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_camera(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_editor_saves_the_same_camera(read, encoding):
    assert read(json.dumps(FIELDS, indent=2).replace("\n", "\r\n").encode(encoding)) == CAMERA


def test_numbers_may_be_quoted(read):
    assert read(FIELDS | {"width": "960", "fx": "903.1"}) == CAMERA


@pytest.mark.parametrize("dist", [CAMERA.dist[:4], [CAMERA.dist], [*CAMERA.dist, 0, 0, 0]])
def test_the_lens_is_read_as_opencv_writes_it(read, dist):
    assert read(FIELDS | {"dist": dist}) == CAMERA


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fx": 3.6, "fy": 3.6}, "in pixels"),
        ({"fx": -900}, "in pixels"),
        ({"fy": 9014}, "differ"),
        ({"cx": 0.5, "cy": 0.5}, "inside the picture"),
        ({"cy": float("nan")}, "cy must be a number"),
        ({"fx": "903,1"}, "fx must be a number"),
        ({"width": 960.5}, "whole pixels"),
        ({"height": True}, "height must be a number"),
        ({"dist": [0, 0, 0, 0, 0, 0.3]}, "at most"),
        ({"dist": [-50, 0, 0, 0, 0]}, "folds"),
        ({"FX": 500}, "twice"),
        ({"version": 2}, "newer"),
    ],
)
def test_nonsense_is_refused_by_name(read, change, cause):
    with pytest.raises(BadInput, match=cause):
        read(FIELDS | change)


def test_a_misnamed_lens_is_not_taken_for_none(read):
    with pytest.raises(BadInput, match="dist_coeffs"):
        read({key.replace("dist", "dist_coeffs"): value for key, value in FIELDS.items()})


@given(st.sampled_from(list(FIELDS)), JSON_VALUES)
def test_any_value_is_refused_or_gives_a_working_camera(read, key, value):
    with suppress(BadInput):
        camera = read(FIELDS | {key: value})
        assert np.isfinite(camera.rays(np.array([camera.width / 2, camera.height / 2]))).all()


@given(st.binary(max_size=40))
def test_any_bytes_are_refused(read, content):
    with pytest.raises(BadInput):
        read(content)


def test_a_camera_follows_its_pictures_when_they_are_scaled():
    point = np.array([0.3, -0.2, 1.0])
    assert fit_camera(CAMERA, 480, 360).project(point) == pytest.approx((CAMERA.project(point) + 0.5) / 2 - 0.5)


@pytest.mark.parametrize("turns", [1, 3])
def test_a_camera_of_the_stored_picture_turns_with_it(turns):
    stored = np.zeros((720, 960))
    stored[100, 800] = 1
    row, column = np.argwhere(np.rot90(stored, turns))[0]
    x, y, _ = CAMERA.rays(np.array([800, 100]))
    expected = (y, -x, 1) if turns == 1 else (-y, x, 1)
    assert fit_camera(CAMERA, 720, 960, turns).rays(np.array([column, row])) == pytest.approx(expected)


@pytest.mark.parametrize("size", [(1280, 720), (720, 960)])
def test_a_camera_of_another_shape_is_refused(size):
    with pytest.raises(BadInput, match="960x720"):
        fit_camera(CAMERA, *size)
