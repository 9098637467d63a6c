"""Torch modules as users would write them, with no care taken over their first weights."""

import torch
from torch import Tensor, nn

UNITS, WIDTH = 10, 16


class Lstm(nn.Module):
    cell: type[nn.LSTM | nn.GRU] = nn.LSTM

    def __init__(self, steps: int, features: int, outputs: int) -> None:
        super().__init__()
        self.layer = self.cell(features, UNITS, batch_first=True)
        self.head = nn.Linear(UNITS, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head.forward(self.layer(windows)[0][:, -1])


class Gru(Lstm):
    cell = nn.GRU


class Convolution(nn.Module):
    def __init__(self, steps: int, features: int, outputs: int) -> None:
        super().__init__()
        self.layer = nn.Conv1d(features, 8, 3, padding="same")
        self.head = nn.Linear(8 * steps, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head.forward(self.layer(windows.transpose(1, 2)).tanh().flatten(1))


class Mlp(nn.Sequential):
    def __init__(self, steps: int, features: int, outputs: int) -> None:
        hidden = nn.Linear(steps * features, 2 * WIDTH)
        super().__init__(nn.Flatten(), hidden, nn.ReLU(), nn.Linear(2 * WIDTH, outputs))


class Transformer(nn.Module):
    def __init__(self, steps: int, features: int, outputs: int) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(features, WIDTH), nn.Linear(WIDTH, outputs)
        self.places = nn.Parameter(0.1 * torch.randn(steps, WIDTH))
        self.layer = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0.0, batch_first=True)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head.forward(self.layer(self.embed(windows) + self.places)[:, -1])
