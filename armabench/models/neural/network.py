"""The network: stacked recurrent layers and a linear head, started as each recipe wants."""

import numpy as np
import torch
from torch import Tensor, nn

from armabench.core.contract import Array
from armabench.models.neural.options import Recurrent

# The state stays near its linear range, and a large output gain lets it carry the signal.
INPUT_GAIN, OUTPUT_GAIN = 0.25, 38.0
# By gate, in PyTorch's order. Tuned cells start out replacing most of their state at each step.
TUNED_BIASES = {"LSTM": (0.8, -1.5, 0.0, 1.15), "GRU": (1.15, -1.5, 0.0)}
DELAY_WEIGHTS = {"LSTM": 1.7, "GRU": 1.0}
FORGET_GATE, CANDIDATE = 1, 2
PREDICTION_CELLS = 200_000  # rows * steps * units a call: bounds memory, and stays in cache


def scarcity(points: int) -> float:
    """From 0 at 4,000 points to 1 at 100. Few points want a short memory and small steps."""
    return float(np.interp(-np.log(points), -np.log([4000, 100]), [0.0, 1.0]))


class Network(nn.Module):
    def __init__(self, options: Recurrent, lags: list[int], points: int) -> None:
        """Each step also gets the values `lags` before its target, where the window holds them."""
        super().__init__()
        self.lags, self.input_gain, self.output_gain = lags, 1.0, 1.0
        units, dropout = options.hidden_units, options.dropout if options.layers > 1 else 0.0
        inputs = 1 + len(lags)
        self.body = getattr(nn, options.cell)(inputs, units, options.layers, dropout=dropout)
        self.head = nn.Linear(units, 1)
        with torch.no_grad():
            self.head.bias.zero_()
            for _, _, bias, second_bias in self.body.all_weights:  # the two biases add
                bias.zero_()
                second_bias.zero_()
            if options.recipe == "tuned":
                self._start_tuned(options.cell, units, points)
            else:
                self._start_textbook(units)

    def _start_textbook(self, units: int) -> None:
        self.head.weight.normal_()
        for _, _, bias, _ in self.body.all_weights:
            bias.view(-1, units)[FORGET_GATE] = 1.0  # in a GRU, the update gate

    def _start_tuned(self, cell: str, units: int, points: int) -> None:
        """Each unit passes its state to the next: a delay line, whose lags training only weighs."""
        self.input_gain, self.output_gain = INPUT_GAIN, OUTPUT_GAIN
        self.head.weight.zero_()  # untrained, it forecasts the mean or the naive value
        delay_line = (
            DELAY_WEIGHTS[cell] * (1 - 0.55 * scarcity(points)) * torch.eye(units).roll(1, 0)
        )
        for depth, (inputs, recurrent, bias, _) in enumerate(self.body.all_weights):
            bias.view(-1, units).copy_(torch.tensor(TUNED_BIASES[cell])[:, None])
            recurrent.mul_(0.5).view(-1, units, units)[CANDIDATE] += delay_line
            if depth:  # keeps the signal's size through the stack
                inputs.mul_(2.0)
            else:  # gates respond to the input, while the candidate stays nearly linear in it
                gates = inputs.view(len(TUNED_BIASES[cell]), -1)
                gates[torch.arange(len(gates)) != CANDIDATE] *= 8.0

    def forward(self, windows: Tensor, outputs: int = 1) -> Tensor:
        """From (steps, batch) to the next-value forecasts after each of the last steps."""
        inputs = windows.unsqueeze(-1) * self.input_gain
        if self.lags:
            padded, steps = nn.functional.pad(inputs, (0, 0, 0, 0, self.lags[-1], 0)), len(inputs)
            earlier = (padded[self.lags[-1] - lag + 1 :][:steps] for lag in self.lags)
            inputs = torch.cat([inputs, *earlier], dim=-1)
        forecasts: Tensor = self.head(self.body(inputs)[0][-outputs:]).squeeze(-1)
        return forecasts * self.output_gain

    def matrices(self) -> list[list[Tensor]]:
        """Each layer's parameters, which side by side make one matrix. The head comes last."""
        return [*self.body.all_weights, [self.head.weight, self.head.bias]]

    @torch.no_grad()
    def next_value(self, windows: Array) -> Array:
        """From (rows, steps) to (rows,)."""
        rows = max(PREDICTION_CELLS // (windows.shape[1] * self.body.hidden_size), 32)
        tensor = torch.tensor(windows, dtype=torch.float32, device=self.head.weight.device)
        forecasts = torch.cat([self(part.T)[0] for part in torch.split(tensor, rows)])
        return np.asarray(forecasts.cpu(), dtype=float)
