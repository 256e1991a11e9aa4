"""The re-identification network."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.errors import InputError
from passerby.pictures import Pixels
from passerby.reid.likeness import NETWORK
from passerby.settings.tracking import Device
from passerby.stages.features import Embedder
from passerby_workers.adapters.networks import Network, read_graph


def load_embedder(path: Path, device: Device = "cpu") -> Embedder:
    """Its name holds a digest of the weights, so another network under the same file name is another recipe."""
    network = Network(read_graph(path), device)
    if sum(side > 1 for side in network.output_shape) != 1:
        raise InputError(f"{path}: an output shaped {list(network.output_shape)} is not one vector for a person")

    def embed(crop_bgr: Pixels) -> NDArray[np.float32]:
        return network(np.asarray(cv2.resize(crop_bgr, network.size))).flatten()

    weights = path.with_suffix(".bin") if path.suffix.lower() == ".xml" else path
    digest = hashlib.sha256(weights.read_bytes()).hexdigest()
    return Embedder(f"{NETWORK}-{digest[:12]}", embed)
