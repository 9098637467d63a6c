"""Optimisers as plain classes: building a `torch.optim` one imports the compiler (over 1 s)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

MOMENTUM, SQUARES_DECAY, COVARIANCE_DECAY = 0.9, 0.9, 0.96
STEPS_PER_BASIS = 10
LARGEST_ROTATED = 512  # a longer side is left as it is: its eigenvectors would cost too much


class Adam:
    """PyTorch's default Adam; with a weight decay, its AdamW."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.parameters = list(parameters)
        self._means = [torch.zeros_like(p) for p in parameters]
        self._squares = [torch.zeros_like(p) for p in parameters]
        self._steps = [p.new_zeros(()) for p in parameters]

    def step(self, gradients: Sequence[Tensor], rate: float, weight_decay: float) -> None:
        adam(
            self.parameters, [g.contiguous() for g in gradients], self._means, self._squares, [],
            self._steps, fused=True, amsgrad=False, beta1=0.9, beta2=0.999, lr=rate, eps=1e-8,
            maximize=False, weight_decay=weight_decay, decoupled_weight_decay=True,
        )  # fmt: skip


class Soap:
    """Adam in the eigenbasis of one weight matrix's gradient covariances (Vyas et al. 2024).

    A small recurrent network's loss is badly conditioned. Rotating it reaches in hundreds of
    steps what Adam needs thousands for, at little more cost a step.
    """

    def __init__(self, parameters: Sequence[Tensor], rate_factor: float = 1.0) -> None:
        self.parameters = list(parameters)
        self._rate_factor = rate_factor
        self._columns = [p.detach().view(len(p) if p.dim() else 1, -1) for p in parameters]
        self._widths = [part.shape[1] for part in self._columns]
        self._mean = torch.zeros_like(torch.column_stack(self._columns))
        self._squares = torch.zeros_like(self._mean)
        self._covariances = {
            side: self._mean.new_zeros(size, size)
            for side, size in enumerate(self._mean.shape)
            if 1 < size <= LARGEST_ROTATED
        }
        self._bases: dict[int, Tensor] = {}
        self._count = 0

    def _rotate(self, matrix: Tensor, *, back: bool = False) -> Tensor:
        for side, basis in self._bases.items():
            turn = basis if back == (side == 0) else basis.T
            matrix = turn @ matrix if side == 0 else matrix @ turn
        return matrix

    def step(self, gradients: Sequence[Tensor], rate: float, weight_decay: float) -> None:
        gradient = torch.column_stack([g.flatten(1) if g.dim() > 2 else g for g in gradients])
        for side, covariance in self._covariances.items():
            rows = gradient.T if side else gradient
            covariance.addmm_(rows, rows.T, beta=COVARIANCE_DECAY)
            if self._count % STEPS_PER_BASIS == 0 or self._count < 5:
                self._bases[side] = torch.linalg.eigh(covariance.cpu().double())[1].to(covariance)
        self._count += 1
        self._mean.lerp_(gradient, 1 - MOMENTUM)
        self._squares.lerp_(self._rotate(gradient).square(), 1 - SQUARES_DECAY)
        spread = self._squares.sqrt()
        spread.add_(spread.mean(), alpha=0.005).add_(1e-12)  # empty directions stay quiet
        update = self._rotate(self._rotate(self._mean) / spread, back=True)
        rate *= self._rate_factor
        unbiased = (1 - SQUARES_DECAY**self._count) ** 0.5 / (1 - MOMENTUM**self._count)
        torch._foreach_mul_(self._columns, 1 - rate * weight_decay)
        torch._foreach_add_(
            self._columns, torch.split(update, self._widths, 1), alpha=-rate * unbiased
        )


def matrices_of(network: nn.Module) -> list[list[Tensor]]:
    """Group any module's trained parameters so that each group, side by side, is one matrix."""
    groups: list[list[Tensor]] = []
    for module in network.modules():
        own: list[Tensor] = list(module.parameters(recurse=False))
        if isinstance(module, nn.RNNBase) and not module.proj_size:
            groups += map(list[Tensor], module.all_weights)
        else:
            joined = isinstance(module, nn.Linear | nn.Conv1d | nn.RNNCellBase)
            groups += [own] if joined else [[p] for p in own]
    trained = ([p for p in group if p.requires_grad] for group in groups)
    return [group for group in trained if group]
