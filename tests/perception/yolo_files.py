"""Small ONNX files in the forms of YOLOv9's exports. Class 0 is a red cell of 32 pixels, 1 a green and 2 a blue."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CELL_PX = 32


def write_yolo(path, names, *, classes=None, size=(128, 128), batch=1, dynamic=False, heads=1, tail=None, half=False):
    """Each head but the last misplaces its boxes. `tail` is an operator to end with, and its attributes."""
    classes, kind = classes or len(names), np.float16 if half else np.float32
    rows, columns = np.indices(np.array(size) // CELL_PX).reshape(2, -1)
    boxes = CELL_PX * np.array([[columns + 0.5, rows + 0.5, np.ones(len(rows)), np.ones(len(rows))]] * batch)
    constants = {"colours": (30 * np.eye(3) - 15)[:classes, :, None, None], "dullness": np.full(classes, -9)}
    nodes = [
        helper.make_node("AveragePool", ["images"], ["cells"], kernel_shape=[CELL_PX] * 2, strides=[CELL_PX] * 2),
        helper.make_node("Conv", ["cells", "colours", "dullness"], ["logits"], kernel_shape=[1, 1]),
        helper.make_node("Reshape", ["logits", "flat"], ["listed"]),
        helper.make_node("Sigmoid", ["listed"], ["scores"]),
    ]
    outputs = ["output0", "1876"][:heads]  # export.py names only the first.
    for name in outputs:
        constants[f"boxes {name}"] = boxes + 20 * (name != outputs[-1])
        nodes.append(helper.make_node("Concat", [f"boxes {name}", "scores"], [f"whole {name}"], axis=1))
        operator, attributes = tail or ("Identity", {})
        nodes.append(helper.make_node(operator, [f"whole {name}"], [name], **attributes))
    weights = [numpy_helper.from_array(values.astype(kind), name) for name, values in constants.items()]
    weights.append(numpy_helper.from_array(np.array([batch, classes, -1]), "flat"))
    element = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    shape = ["batch", 3, "height", "width"] if dynamic else [batch, 3, *size]
    ends = [helper.make_tensor_value_info(name, element, [None] * 3) for name in outputs]
    graph = helper.make_graph(nodes, "yolo", [helper.make_tensor_value_info("images", element, shape)], ends, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 12)], ir_version=8)
    notes = (
        {"stride": "32"} | ({"names": str(names)} if names else {}) | ({"imgsz": str(list(size))} if dynamic else {})
    )
    helper.set_model_props(model, notes)
    onnx.save(model, path)
    return path


def marked_picture(channel, scale=2):
    """Wide, so that it is letterboxed. The mark spans 64 to 96 across and 32 to 64 down, by `scale`."""
    picture = np.zeros((64 * scale, 128 * scale, 3), np.uint8)
    picture[32 * scale :, 64 * scale : 96 * scale, channel] = 255
    return picture
