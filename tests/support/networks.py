"""A made-up network file."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_network(path, answer, channels=3):
    """A fixed 96x96 network whose output is `answer` times the mean of its input's first channel."""
    nodes = [
        helper.make_node("Gather", ["picture", "first"], ["channel"], axis=1),
        helper.make_node("ReduceMean", ["channel"], ["level"], keepdims=0),
        helper.make_node("Mul", ["answer", "level"], ["output"]),
    ]
    constants = [numpy_helper.from_array(np.array(0), "first"), numpy_helper.from_array(np.float32(answer), "answer")]
    ports = (("picture", [1, channels, 96, 96]), ("output", np.shape(answer)))
    picture, output = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in ports)
    graph = helper.make_graph(nodes, "test", [picture], [output], constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path
