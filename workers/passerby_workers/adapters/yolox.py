"""Rewrites of a YOLOX graph that drop work whose results we would not use."""

import numpy as np

from passerby_workers.adapters.networks import Graph, Node, operations

PHASES = [(0, 0), (1, 0), (0, 1), (1, 1)]


def lighten(graph: Graph, classes: list[int]) -> Graph | None:
    """A copy that scores only `classes`, in that order, or None if the graph is not built like the makers' export."""
    graph = graph.clone()
    try:
        _fold_focus(graph)
        _prune_classes(graph, classes)
        graph.validate_nodes_and_infer_types()
    except (RuntimeError, StopIteration, ValueError):
        return None
    return graph


def _source(node: Node, kind: str, port: int = 0) -> Node:
    source = node.input_value(port).get_node()
    if source.get_type_name() != kind:
        raise ValueError(f"expected {kind}")
    return source


def _phase(columns: Node) -> tuple[int, ...]:
    """The first row and column that a pair of slices takes."""
    return tuple(int(_source(part, "Constant", 1).get_data()[0]) for part in (_source(columns, "Slice"), columns))


def _fold_focus(graph: Graph) -> None:
    """Slicing a picture into its four phases and convolving them 3x3 is one 6x6 convolution at stride 2."""
    first = next(node for node in graph.get_ordered_ops() if node.get_type_name() == "Convolution")
    phases = _source(first, "Concat").input_values()
    if [_phase(phase.get_node()) for phase in phases] != PHASES:
        raise ValueError("expected the makers' slices")
    weights = _source(first, "Constant", 1).get_data()
    folded = np.empty((len(weights), 3, 6, 6), np.float32)
    for phase, (down, across) in zip(np.split(weights, 4, axis=1), PHASES, strict=True):
        folded[:, :, down::2, across::2] = phase
    joined = operations.convolution(graph.get_parameters()[0], folded, [2, 2], [2, 2], [2, 2], [1, 1])
    first.output(0).replace(joined.output(0))


def _prune_classes(graph: Graph, classes: list[int]) -> None:
    levels = _source(_source(graph.get_results()[0], "Transpose"), "Concat")
    for level in range(levels.get_input_size()):
        flat = _source(levels, "Reshape", level)
        head = _source(flat, "Concat")
        biased = _source(_source(head, "Sigmoid", 2), "Add")
        convolution = _source(biased, "Convolution")
        bias = _source(_source(biased, "Reshape", 1), "Constant").get_data()[classes].reshape(1, -1, 1, 1)
        weights = _source(convolution, "Constant", 1).get_data()[classes]
        convolution.input(1).replace_source_output(operations.constant(weights).output(0))
        biased.input(1).replace_source_output(operations.constant(bias).output(0))
        flat.input(1).replace_source_output(operations.constant(np.array([1, 5 + len(classes), -1])).output(0))
