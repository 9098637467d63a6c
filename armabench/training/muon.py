"""The Muon optimiser (Jordan and others, 2024), in a precision of the caller's choice.

torch's own always computes in bfloat16, which is 30 times slower on a processor that lacks it.
"""

from collections.abc import Sequence

import torch

MOMENTUM = 0.95
ITERATIONS, QUINTIC = 5, (3.4445, -4.775, 2.0315)
ADAM_SIZE = 0.2  # the root mean square of Adam's steps, so that both can share a rate


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """Bring every singular value near 1, by a Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
        matrix = matrix.addmm(polynomial, matrix, beta=linear)
    return matrix


class Muon(torch.optim.Optimizer):
    """Nesterov's momentum, with each matrix's step made orthogonal."""

    def __init__(
        self, matrices: Sequence[torch.Tensor], weight_decay: float, precision: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = _orthogonal(matrix.grad.lerp(velocity, MOMENTUM).to(self.precision))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=group["lr"] * ADAM_SIZE * max(matrix.shape) ** 0.5)
