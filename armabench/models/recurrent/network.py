"""The network: stacked recurrent layers and a linear head, started as each recipe wants."""

import numpy as np
import torch
from torch import Tensor, nn

from armabench.core.contract import Array
from armabench.models.recurrent.options import Recurrent

# Gates stay near their linear range, and a large output gain lets a small state carry the signal.
INPUT_GAIN, OUTPUT_GAIN = 0.27, 40.0
PREDICTION_CELLS = 200_000  # rows * steps * units a call: bounds memory, and stays in cache


class Network(nn.Module):
    def __init__(self, options: Recurrent) -> None:
        super().__init__()
        units, tuned = options.hidden_units, options.recipe == "tuned"
        dropout = options.dropout if options.layers > 1 else 0.0
        self.body = getattr(nn, options.cell)(1, units, options.layers, dropout=dropout)
        self.head = nn.Linear(units, 1)
        self.input_gain, self.output_gain = (INPUT_GAIN, OUTPUT_GAIN) if tuned else (1.0, 1.0)
        with torch.no_grad():
            for inputs, recurrent, bias, second_bias in self.body.all_weights:
                gates = bias.zero_().view(-1, units)  # LSTM: input, forget, cell, output
                second_bias.zero_()  # the two biases add
                if tuned:
                    recurrent.mul_(0.32)
                    if inputs.shape[1] > 1:  # keeps the signal's size through the stack
                        inputs.mul_(3.0)
                # Tuned gates start with a short memory, which learns single lags sooner.
                if options.cell == "LSTM":
                    gates[0], gates[1], gates[3] = (-0.45, -1.2, 1.0) if tuned else (0.0, 1.0, 0.0)
                elif tuned:  # GRU: reset, update, new
                    gates[0], gates[1] = 1.0, -1.2
            self.head.bias.zero_()
            if tuned:
                self.head.weight.zero_()  # untrained, it forecasts the mean or the naive value
            else:
                self.head.weight.normal_()

    def forward(self, windows: Tensor, outputs: int = 1) -> Tensor:
        """From (steps, batch) to the next-value forecasts after each of the last steps."""
        states = self.body(windows.unsqueeze(-1) * self.input_gain)[0][-outputs:]
        forecasts: Tensor = self.head(states).squeeze(-1) * self.output_gain
        return forecasts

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
