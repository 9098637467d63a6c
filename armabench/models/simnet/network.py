"""The forward pass, written once: torch trains it, and NumPy runs it.

A residual MLP weighs a row's candidate forecasts, which gives the median, and sets the gaps between
the quantiles around it.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from armabench.kernels.features.rows import CANDIDATES, ERRORS

Tensor = Any  # an array of either library
CHANCES = np.array([0.005, 0.025, 0.05, *np.arange(1, 10) / 10, 0.95, 0.975, 0.995])
MEDIAN = len(CHANCES) // 2
OUTPUTS = 2 * CANDIDATES + len(CHANCES) + 1
# A quantile is the median plus or minus the gaps between them.
SIDES = np.sign(np.arange(len(CHANCES)) - MEDIAN)
_GAP, _QUANTILE = np.ogrid[: len(CHANCES) - 1, : len(CHANCES)]
GAP_SUMS = (SIDES * ((_GAP >= _QUANTILE) == (_GAP < MEDIAN))).astype(np.float32)


class Library(NamedTuple):
    """The module of array functions, and what NumPy and torch do not call alike."""

    xp: ModuleType
    silu: Callable[[Tensor], Tensor]
    softmax: Callable[[Tensor], Tensor]  # along the rows
    single: Callable[[Tensor], Tensor]  # to an array of 32-bit floats


def _softmax(logits: Tensor) -> Tensor:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


NUMPY = Library(np, lambda x: 0.5 * x * (1 + np.tanh(0.5 * x)), _softmax, np.asarray)


def shapes(inputs: int, width: int, blocks: int) -> dict[str, tuple[int, int]]:
    """Return each layer's inputs and outputs by its name. Its bias is named `<name>_bias`."""
    inner = {f"{side}{k}": (width, width) for k in range(blocks) for side in ("up", "down")}
    return {"first": (inputs, width), **inner, "last": (width, OUTPUTS)}


def forward(weights: Mapping[str, Tensor], rows: Tensor, library: Library) -> tuple[Tensor, Tensor]:
    """Return each row's quantiles at `CHANCES`, in its own scale, and its last hidden layer."""
    xp = library.xp

    def layer(name: str, x: Tensor) -> Tensor:
        return x @ weights[name] + weights[f"{name}_bias"]

    candidates, errors = rows[:, :CANDIDATES], rows[:, CANDIDATES : CANDIDATES + ERRORS]
    distances = xp.log(1 + xp.abs(candidates))
    squashed = xp.copysign(distances, candidates)
    inputs = [1.5 * squashed, 0.7 * xp.log(errors + 0.01), rows[:, CANDIDATES + ERRORS :]]
    hidden = layer("first", xp.concatenate(inputs, axis=1))
    for k in range(sum(name.startswith("up") for name in weights) // 2):
        hidden = hidden + layer(f"down{k}", library.silu(layer(f"up{k}", hidden)))
    hidden = library.silu(hidden)
    outputs = library.single(layer("last", hidden))

    # A mean of the candidates, in which a far one must earn its weight, and small corrections.
    shares = library.softmax(outputs[:, :CANDIDATES] - 2 * distances)
    slopes, rest = outputs[:, CANDIDATES : 2 * CANDIDATES], outputs[:, 2 * CANDIDATES :]
    median = (shares * candidates + 0.05 * slopes * squashed).sum(1)[:, None] + 0.2 * rest[:, :1]
    gaps = xp.exp((rest[:, 1:2] + 0.5 * rest[:, 2:] - 1).clip(-12, 7))
    return median + gaps @ library.single(GAP_SUMS), hidden
