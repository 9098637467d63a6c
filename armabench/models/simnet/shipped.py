"""The weights that come with the package."""

import functools
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from armabench.core.seeds import fingerprint

WEIGHTS = resources.files(__package__) / "weights.npz"
WEIGHTS_HASH = fingerprint(WEIGHTS.read_bytes())[:12]


@functools.cache
def shipped_weights() -> dict[str, NDArray[np.float32]]:
    with WEIGHTS.open("rb") as file:
        return {name: half.astype(np.float32) for name, half in np.load(file).items()}
