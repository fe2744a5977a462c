"""Small data sets, in the forms in which users download NYU Depth v2."""

import cv2
import h5py
import numpy as np
import pytest
import scipy.io

from app.errors import BadInput
from app.training.depth.data_sets import DataSet
from app.training.depth.pairs import Split
from app.training.depth.renders import Renders

IMAGE = np.zeros((72, 96, 3), np.uint8)
IMAGE[:24, :48, 0] = 255  # Red at the top left, where it is also near.
DEPTH_M = np.where(IMAGE[..., 0], 2, 4).astype(np.float32)


def write_picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tofile(path)


def write_labelled(folder, scenes):
    path = folder / "nyu_depth_v2_labeled.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        file["images"], file["depths"] = [IMAGE.T] * len(scenes), [DEPTH_M.T] * len(scenes)
        names = [np.array([[ord(letter)] for letter in scene], np.uint16) for scene in scenes]
        stored = [file.create_dataset(f"#refs#/{number}", data=name).ref for number, name in enumerate(names)]
        file["scenes"] = np.array([stored], h5py.ref_dtype)
    return path


def write_listed(folder, newline="\n"):
    train = [(f"data/nyu2_train/{scene}_out/1.jpg", f"data/nyu2_train/{scene}_out/1.png") for scene in "ab"]
    test = [("data/nyu2_test/00000_colors.png", "data/nyu2_test/00000_depth.png")]
    for name, rows, depth in (("train", train, np.uint8(DEPTH_M * 25.5)), ("test", test, np.uint16(DEPTH_M * 1000))):
        for picture_name, depth_name in rows:
            write_picture(folder / picture_name, IMAGE)
            write_picture(folder / depth_name, depth)
        (folder / "data" / f"nyu2_{name}.csv").write_bytes("".join(",".join(row) + newline for row in rows).encode())


def names_checked(path):
    """Of each split's pairs, which must all hold the picture and the depth above."""
    names = []
    for split in Split:
        pairs = [read() for read in DataSet(path).pairs(split)]
        for pair in pairs:
            assert np.abs(pair.image - IMAGE.astype(float)).mean() < 3
            assert pair.is_metric and np.allclose(pair.depth_m, DEPTH_M)
        names.append([pair.name for pair in pairs])
    return names


def frames(path):
    return [[int(name.split()[1]) for name in names] for names in names_checked(path)]


def test_the_labelled_set_is_split_by_scene_or_by_the_splits_beside_it(tmp_path):
    path = write_labelled(tmp_path, ["den_0001", "den_0001", "hall_0001a", "hall_0001b", "loft_0002"])
    assert frames(path) == [[5], [3, 4], [1, 2]]
    scipy.io.savemat(tmp_path / "splits.mat", {"trainNdxs": [[1], [2], [3], [4]], "testNdxs": [[5]]})
    assert frames(path) == frames(tmp_path) == [[3, 4], [1, 2], [5]]
    scipy.io.savemat(tmp_path / "splits.mat", {"trainNdxs": [[1]], "testNdxs": [[6]]})
    with pytest.raises(BadInput, match="beyond the 5"):
        DataSet(path)


def test_the_sparse_to_dense_folders_are_read_without_the_litter_of_macos(tmp_path):
    for name in ("train/den_0001/00001", "train/hall_0001/00001", "val/official/00001"):
        path = tmp_path / "nyudepthv2" / f"{name}.h5"
        path.parent.mkdir(parents=True)
        path.with_name(f"._{path.name}").write_bytes(b"litter")
        with h5py.File(path, "w") as file:
            file["rgb"], file["depth"] = IMAGE.transpose(2, 0, 1), DEPTH_M
    (train,), (validation,), (test,) = names_checked(tmp_path)
    assert "hall" in train and "den_0001" in validation and "official" in test


@pytest.mark.parametrize(
    ("given", "newline"), [(".", "\n"), ("nyu_data", "\r\n"), ("nyu_data/data/nyu2_train.csv", "\n\n")]
)
def test_the_listed_sets_8_bits_and_millimetres_give_the_same_metres(tmp_path, given, newline):
    write_listed(tmp_path / "nyu_data", newline)
    assert [len(names) for names in names_checked(tmp_path / given)] == [1, 1, 1]


def test_a_plain_folder_is_a_test_set_and_its_8_bits_have_no_scale(tmp_path):
    for name, depth in (("a", np.full((36, 48), 0xFFFF, np.uint16)), ("b", np.uint8(DEPTH_M))):
        write_picture(tmp_path / f"{name}.jpg", IMAGE)
        write_picture(tmp_path / f"{name}_depth.png", depth)
    unknown, relative = (read() for read in DataSet(tmp_path).pairs(Split.TEST))
    assert unknown.depth_m.shape == (72, 96) and not unknown.depth_m.any() and not relative.is_metric
    with pytest.raises(BadInput, match="only a test set"):
        DataSet(tmp_path).pairs(Split.TRAIN)


@pytest.mark.parametrize(
    ("depth", "cause"), [(IMAGE, "holds colours"), (np.uint16(DEPTH_M.T), "is 72x96, and its picture 96x72")]
)
def test_a_depth_file_that_cannot_be_right_is_named(tmp_path, depth, cause):
    write_picture(tmp_path / "a.jpg", IMAGE)
    write_picture(tmp_path / "a_depth.png", depth)
    with pytest.raises(BadInput, match=cause):
        DataSet(tmp_path).pairs(Split.TEST)[0]()


def test_an_unfinished_download_is_named(tmp_path):
    path = write_labelled(tmp_path, ["den"])
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BadInput, match="cut short"):
        DataSet(path)
    write_listed(tmp_path / "listed")
    (tmp_path / "listed/data/nyu2_train/b_out/1.png").unlink()
    with pytest.raises(BadInput, match=r"Line 2 of .* not there"):
        DataSet(tmp_path / "listed")
    (tmp_path / "nyu_data.zip").touch()
    with pytest.raises(BadInput, match="unpacked"):
        DataSet(tmp_path / "nyu_data.zip")


def test_renders_of_rooms_are_closed_and_have_their_edges_where_their_depth_has(tmp_path):
    pairs = [read() for read in Renders(tmp_path, rooms=1, places=0, per_scene=6).pairs(Split.TRAIN)]
    depths_m, greys = np.array([pair.depth_m for pair in pairs]), np.array([pair.image for pair in pairs]).mean(axis=-1)
    assert len(pairs) == 6 and np.mean((depths_m > 0.1) & (depths_m < 19)) > 0.999
    edges, steps = np.abs(np.diff(greys)), np.abs(np.diff(depths_m)) > 0.3
    assert edges[steps].mean() > 3 * edges[~steps].mean()
