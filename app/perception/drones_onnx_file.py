"""What OpenCV does not tell of an ONNX file: its input's shape, its outputs in order, and its metadata."""

from collections.abc import Iterator
from dataclasses import dataclass

# Field numbers of onnx.proto.
_GRAPH, _METADATA = 7, 14
_INITIALISER, _INPUT, _OUTPUT = 5, 11, 12
_TENSOR_NAME = 8
_NAME, _VALUE = 1, 2
_DIMENSIONS = (2, 1, 2, 1)  # From an input: its type, as a tensor, its shape, each dimension.
_VARINT, _SIZED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}


@dataclass(frozen=True)
class OnnxHeader:
    input_shapes: list[tuple[int | None, ...]]  # None where a size is free.
    outputs: list[str]
    metadata: dict[str, str]


def read_header(content: bytes) -> OnnxHeader:
    """Raises ValueError if it is no ONNX model."""
    model = memoryview(content)
    (graph,) = _parts(model, _GRAPH)
    weights = {_text(tensor, _TENSOR_NAME) for tensor in _parts(graph, _INITIALISER)}  # Old files list them as inputs.
    inputs = [each for each in _parts(graph, _INPUT) if _text(each, _NAME) not in weights]
    return OnnxHeader(
        [tuple(map(_size, _parts(each, *_DIMENSIONS))) for each in inputs],
        [_text(each, _NAME) for each in _parts(graph, _OUTPUT)],
        {_text(entry, _NAME): _text(entry, _VALUE) for entry in _parts(model, _METADATA)},
    )


def _size(dimension: memoryview) -> int | None:
    return next((value for _, value in _fields(dimension) if isinstance(value, int) and 0 < value < 2**63), None)


def _text(message: memoryview, field: int) -> str:
    return b"".join(_parts(message, field)).decode(errors="replace")


def _parts(message: memoryview, field: int, *deeper: int) -> list[memoryview]:
    parts = [value for number, value in _fields(message) if number == field and isinstance(value, memoryview)]
    return [inner for part in parts for inner in _parts(part, *deeper)] if deeper else parts


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        field, kind = divmod(key, 8)
        if not field or kind not in (_VARINT, _SIZED, *_FIXED_BYTES):
            raise ValueError("It is no protocol buffer.")
        number, at = (_FIXED_BYTES[kind], at) if kind in _FIXED_BYTES else _varint(message, at)
        if kind == _VARINT:
            yield field, number
        elif (at := at + number) > len(message):
            raise ValueError("It is cut off.")
        else:
            yield field, message[at - number : at]


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    number = 0
    for count, byte in enumerate(message[at : at + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise ValueError("It is cut off.")
