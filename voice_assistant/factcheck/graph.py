"""Builds an ONNX graph from a DeBERTa-v3 classifier's checkpoint, without PyTorch.

The graph reads one text at a time, so it needs no padding and no mask. For the architecture, see
"DeBERTa: Decoding-enhanced BERT with Disentangled Attention".
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_LARGEST_WEIGHT = 63
"""Seven bits, as sums of 8-bit products overflow on x86 processors without VNNI."""


def convert(source: Callable[[str], Path]) -> bytes:
    """The graph of the checkpoint whose files `source` gives by name."""
    config = json.loads(source("config.json").read_bytes())
    graph = _Graph(config, load_file(source("model.safetensors")))
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"deberta.encoder.layer.{layer}")
    return bytes(graph.classifier(hidden).SerializeToString())


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._weights = weights
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"]
        self._epsilon: float = config["layer_norm_eps"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        # The normalization that follows undoes any scale, so none is kept.
        table, _ = _quantized(self._weight("deberta.embeddings.word_embeddings.weight"), 127)
        rows = self._add("Cast", self._add("Gather", table, "ids"), to=TensorProto.FLOAT)
        return self._normalized(rows, "deberta.embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._attention(hidden, f"{name}.attention.self")
        hidden = self._residual(hidden, attended, f"{name}.attention.output")
        inner = self._add("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._residual(hidden, inner, f"{name}.output")

    def classifier(self, hidden: str) -> onnx.ModelProto:
        first = self._add("Gather", hidden, np.array([0]))
        pooled = self._add("Gelu", self._linear(first, "pooler.dense"))
        weight, bias = self._weight("classifier.weight"), self._weight("classifier.bias")
        chances = self._add("Softmax", self._add("Gemm", pooled, weight, bias, transB=1))
        shapes: dict[str, list[int | str]] = {
            "ids": ["tokens"],
            "rows": ["rows"],
            "distances": [self._heads, "tokens", "tokens"],
        }
        inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, s) for n, s in shapes.items()]
        output = helper.make_tensor_value_info(chances, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "deberta", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _attention(self, hidden: str, name: str) -> str:
        """A score has three terms: word to word, word to position, and position to word."""
        query, key, value = (
            self._by_head(self._linear(hidden, f"{name}.{part}_proj"))
            for part in ("query", "key", "value")
        )
        words = self._add("MatMul", query, self._flipped(key))
        to_position = self._add("MatMul", query, self._positions(f"{name}.key_proj"))
        to_position = self._add("GatherElements", to_position, "distances", axis=2)
        to_word = self._add("MatMul", key, self._positions(f"{name}.query_proj"))
        to_word = self._add("GatherElements", to_word, self._flipped("distances"), axis=2)
        scores = self._add("Sum", words, to_position, self._flipped(to_word))
        scale = np.array((3 * self._width / self._heads) ** -0.5, np.float32)
        mixed = self._add("MatMul", self._add("Softmax", self._add("Mul", scores, scale)), value)
        by_token = self._add("Transpose", mixed, perm=[1, 0, 2])
        return self._add("Reshape", by_token, np.array([-1, self._width]))

    def _positions(self, projection: str) -> str:
        """The position table does not depend on the text, so it is projected here, once."""
        table = self._weight("deberta.encoder.rel_embeddings.weight")
        table -= table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        table *= self._weight("deberta.encoder.LayerNorm.weight")
        table += self._weight("deberta.encoder.LayerNorm.bias")
        table = table @ self._weight(f"{projection}.weight").T + self._weight(f"{projection}.bias")
        rows = self._add("Gather", table.reshape(len(table), self._heads, -1), "rows")
        return self._add("Transpose", rows, perm=[1, 2, 0])

    def _by_head(self, tokens: str) -> str:
        split = self._add("Reshape", tokens, np.array([0, self._heads, -1]))
        return self._add("Transpose", split, perm=[1, 0, 2])

    def _flipped(self, by_head: str) -> str:
        return self._add("Transpose", by_head, perm=[0, 2, 1])

    def _residual(self, hidden: str, inner: str, name: str) -> str:
        summed = self._add("Add", hidden, self._linear(inner, f"{name}.dense"))
        return self._normalized(summed, name)

    def _normalized(self, tokens: str, name: str) -> str:
        weight, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._add("LayerNormalization", tokens, weight, bias, epsilon=self._epsilon)

    def _linear(self, tokens: str, name: str) -> str:
        """Multiplies in integers. Each token gets a scale of its own: a few have huge values, and
        under one scale for all, the model's answers are noise."""
        weight, scales = _quantized(self._weight(f"{name}.weight"), _LARGEST_WEIGHT)
        peaks = self._add("ReduceMax", self._add("Abs", tokens), np.array([1]))
        scaled = self._add("Div", tokens, peaks)
        product = self._add(
            "DynamicQuantizeMatMul", scaled, weight.T, scales.ravel(), domain="com.microsoft"
        )
        return self._add("Add", self._add("Mul", product, peaks), self._weight(f"{name}.bias"))

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32)

    def _add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _quantized(
    values: NDArray[np.float32], largest: int
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers up to `largest`, and a scale for each row. It overwrites `values`."""
    scales = (
        np.maximum(values.max(-1, keepdims=True), -values.min(-1, keepdims=True)) / largest + 1e-12
    )
    values /= scales
    return np.rint(values, out=values).astype(np.int8), scales
