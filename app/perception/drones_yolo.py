"""A user's YOLOv9, exported to ONNX by WongKinYiu's export.py or by Ultralytics, and run by OpenCV."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from app.errors import BadInput
from app.geometry.arrays import Floats, Image
from app.perception.drones_boxes import Box, best_boxes
from app.perception.drones_onnx_file import OnnxHeader, read_header

MAX_MEGABYTES, MAX_SIDE_PX, MAX_BATCH = 1000, 2048, 16
_USUAL_SIDE_PX = 640
_GREY = 114  # What YOLO pads with in training.
_DRONE = re.compile(r"drone|copter(?<!helicopter)|(multi|quad).?rotor|(?<![a-z])ua[vs]s?(?![a-z])")
_NEGATED = re.compile(r"^no[nt]?(\b|_|drone|uav)")
_EXPORT = "Export a YOLOv9 detector without NMS, as docs/drone-detector.md shows."


class YoloDetector:
    def __init__(self, path: Path, least_score: float) -> None:
        self._path, self._least_score = path, least_score
        content, header = self._read()
        self._outputs = header.outputs
        self._batch, self._height, self._width = self._input_size(header)
        with self._running():
            self._net = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
        blank = self._predict(np.full((self._height, self._width, 3), _GREY, np.uint8))
        names = _names(header)
        self._class_count = len(names) or len(blank) - 4  # A segmenter's rows go on past its classes.
        scores = blank[4 : 4 + self._class_count]
        if len(scores) < self._class_count or not ((scores >= 0) & (scores <= 1)).all():
            raise self._refusal("does not give a score from 0 to 1 for each class")
        self._drone_classes = self._pick_classes(names)

    def detect(self, images: Sequence[Image]) -> list[list[Box]]:
        return [self._detect(image) for image in images]

    def _detect(self, image: Image) -> list[Box]:
        whole_px, room_px = np.array(image.shape[1::-1]), np.array([self._width, self._height])
        size_px = np.maximum(np.round(whole_px * (room_px / whole_px).min()), 1).astype(int)
        (left, top), (width, height) = (room_px - size_px) // 2, size_px.tolist()
        letterbox = np.full((self._height, self._width, 3), _GREY, np.uint8)
        how = cv2.INTER_AREA if whole_px[0] > 2 * width else cv2.INTER_LINEAR
        letterbox[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=how)
        rows = self._predict(letterbox)[: 4 + self._class_count].T
        rows = rows[np.isin(rows[:, 4:].argmax(axis=1), self._drone_classes)]
        rows = rows[rows[:, 4:].max(axis=1) >= self._least_score]
        corners_px = [(rows[:, :2] + side * rows[:, 2:4] - (left, top)) * whole_px / size_px for side in (-0.5, 0.5)]
        return best_boxes(np.column_stack([*corners_px, rows[:, 4:].max(axis=1)]), *whole_px.tolist())

    def _predict(self, picture: Image) -> Floats:
        """Centre, size and scores down, and anchors across. Of two heads the main one comes last."""
        with self._running():
            self._net.setInput(cv2.dnn.blobFromImages([picture] * self._batch, 1 / 255))
            outputs = self._net.forward(self._outputs)
        heads = [output[0] for output in outputs if output.ndim == 3 and 4 < output.shape[1] < output.shape[2]]
        if not heads:
            raise self._refusal(f"gives an output of shape {list(outputs[0].shape)}, not [1, 4 + classes, anchors]")
        return np.asarray(heads[-1], np.float32)

    def _read(self) -> tuple[bytes, OnnxHeader]:
        if self._path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise self._refusal(f"is past the limit of {MAX_MEGABYTES:,} MB")
        content = self._path.read_bytes()
        try:
            header = read_header(content)
        except ValueError as error:
            raise self._refusal("is damaged, or is no ONNX model") from error
        if "num_dets" in header.outputs:
            raise self._refusal("has TensorRT's NMS built in")
        if not header.outputs:
            raise self._refusal("has no output")
        return content, header

    def _input_size(self, header: OnnxHeader) -> tuple[int, int, int]:
        """Batch, height and width. Where they are free, it runs at the size that it was exported for."""
        match header.input_shapes, _literal(header.metadata.get("imgsz", "")):
            case [(batch, 3 | None, height, width)], [int(usual_height), int(usual_width)]:
                pass
            case [(batch, 3 | None, height, width)], _:
                usual_height = usual_width = _USUAL_SIDE_PX
            case _:
                raise self._refusal("does not take one colour picture, as [1, 3, height, width]")
        size = batch or 1, height or usual_height, width or usual_width
        if size[0] > MAX_BATCH or max(size) > MAX_SIDE_PX or min(size) < 1:
            raise self._refusal(f"is past the limit of {MAX_BATCH} pictures of {MAX_SIDE_PX:,} pixels a side")
        return size

    def _pick_classes(self, names: list[str]) -> list[int]:
        if self._class_count == 1:
            return [0]
        lowered = map(str.casefold, names)
        if picked := [index for index, name in enumerate(lowered) if _DRONE.search(name) and not _NEGATED.match(name)]:
            return picked
        listed = ", ".join(repr(name[:30]) for name in names[:4]) + (", ..." if len(names) > 4 else "")
        raise BadInput(
            f"{self._path} has {self._class_count} classes ({listed or 'without names'}), and none is called drone or "
            "UAV. Give a model that was trained on drones, with one class or with one of those names."
        )

    @contextmanager
    def _running(self) -> Iterator[None]:
        """OpenCV would print its complaints as well as raise them."""
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            yield
        except cv2.error as error:
            raise self._refusal(f"cannot be run by OpenCV ({' '.join(str(error.err).split())[:120]})") from error
        finally:
            cv2.utils.logging.setLogLevel(level)

    def _refusal(self, fault: str) -> BadInput:
        return BadInput(f"{self._path} {fault}. {_EXPORT}")


def _names(header: OnnxHeader) -> list[str]:
    """Both exporters write them as Python prints a list, or a dict by number."""
    names = _literal(header.metadata.get("names", ""))
    if isinstance(names, dict):
        return [str(names.get(index, names.get(str(index), ""))) for index in range(len(names))]
    return list(map(str, names)) if isinstance(names, list | tuple) else []


def _literal(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
