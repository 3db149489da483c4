"""OpenVINO and ONNX Runtime as peers, on a network that is written out as an ONNX graph."""

import os
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


class Graph:
    """Takes the operations of a network in order. A value is the name of a node's output."""

    def __init__(self) -> None:
        import onnx

        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Tensor, **attributes: object) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: Tensor) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(values.numpy(), name))
        return name

    def model(self, x: Tensor, output: str) -> bytes:
        """The input is called "x"."""
        helper, f32 = self.onnx.helper, self.onnx.TensorProto.FLOAT
        ends = [helper.make_tensor_value_info("x", f32, x.shape)], [helper.make_tensor_value_info(output, f32, None)]
        graph = helper.make_graph(self.nodes, "network", *ends, self.constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())


def with_openvino(model: bytes, x: Tensor) -> Callable[[], Tensor]:
    # Otherwise the import reports itself over the network.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    # Its default is bf16 where the processor has that.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    core = openvino.Core()
    compiled = core.compile_model(
        core.read_model(model), "CPU", settings | {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
    )
    request = compiled.create_infer_request()
    return lambda: torch.from_numpy(request.infer([x.numpy()], share_inputs=True)[0])


def with_onnx_runtime(model: bytes, x: Tensor) -> Callable[[], Tensor]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda: torch.from_numpy(session.run(None, {"x": x.numpy()})[0])
