"""The bodies that map a window, (batch, steps, features), to (batch, outputs)."""

import torch
from torch import Tensor, nn

from armabench.core.errors import ContractError
from armabench.models.neural.options import FeedForward, Neural, OwnNetwork, Recurrent


def recurrent_layers(options: Recurrent, features: int) -> nn.RNNBase:
    dropout = options.dropout if options.layers > 1 else 0.0
    kind = {"LSTM": nn.LSTM, "GRU": nn.GRU}[options.title]
    return kind(features, options.units, options.layers, dropout=dropout)  # type: ignore[no-any-return]


class _LastState(nn.Module):
    def __init__(self, options: Recurrent, features: int, outputs: int) -> None:
        super().__init__()
        self.layers, self.head = (
            recurrent_layers(options, features),
            nn.Linear(options.units, outputs),
        )

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.layers(windows.transpose(0, 1))[0][-1])  # type: ignore[no-any-return]


def _feed_forward(options: FeedForward, inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = [nn.Flatten()]
    for depth in range(options.layers):
        layers += [nn.Dropout(options.dropout)] if depth and options.dropout else []
        layers += [nn.Linear(options.units if depth else inputs, options.units)]
        layers += [nn.ReLU() if options.pooled else nn.SiLU()]
    return nn.Sequential(*layers, nn.Linear(options.units, outputs))


def body_of(options: Neural, steps: int, features: int, outputs: int) -> nn.Module:
    if isinstance(options, Recurrent):
        return _LastState(options, features, outputs)
    if isinstance(options, FeedForward):
        return _feed_forward(options, steps * features, outputs)
    assert isinstance(options, OwnNetwork)
    sizes = {"steps": steps, "features": features, "outputs": outputs}
    body: nn.Module = options.plugin.build(sizes | options.options, ("forward", "parameters"))
    with torch.no_grad():
        shape = getattr(body.eval()(torch.zeros(2, steps, features)), "shape", None)
    if shape != (2, outputs):
        raise ContractError(f"forward must return a tensor of (batch, {outputs}), not of {shape}")
    return body.train()


def name_of(options: Neural) -> str:
    if isinstance(options, OwnNetwork):
        return f"{options.plugin.class_name}("
    assert isinstance(options, Recurrent | FeedForward)
    return f"{options.title}({options.layers}x{options.units}, "
