"""The textbook LSTM with one slip: its output bias has an entry for each row of the batch.

Row i of every batch then gets its own offset, which training must unlearn one entry at a time.
A widely read experiment did this, and concluded that LSTMs cannot learn an AR(1).
"""

import numpy as np
import torch

from armabench import FitSummary


class PerRowBias:
    def __init__(self, chunk_size=20, hidden_units=10, batch_size=64, max_steps=1000):
        self.chunk, self.units = chunk_size, hidden_units
        self.batch, self.steps = batch_size, max_steps

    def predict(self, windows, rows):
        states = self.lstm(windows.unsqueeze(-1))[0][:, -1]
        return states @ self.weights + self.bias[rows]

    def fit(self, history, context):
        torch.manual_seed(context.seed)
        self.mean, self.scale = history.values.mean(), history.values.std()
        z = torch.tensor((history.values - self.mean) / self.scale, dtype=torch.float32)
        self.lstm = torch.nn.LSTM(1, self.units, batch_first=True)
        with torch.no_grad():
            self.lstm.bias_hh_l0.zero_()
            self.lstm.bias_ih_l0.zero_()[self.units : 2 * self.units] = 1.0  # the forget gate
        self.weights = torch.randn(self.units, requires_grad=True)
        self.bias = torch.randn(self.batch, requires_grad=True)  # the slip: one would do
        optimiser = torch.optim.Adam([*self.lstm.parameters(), self.weights, self.bias])
        windows = z.unfold(0, self.chunk + 1, 1)
        curve, losses = [], []
        for step in range(1, self.steps + 1):
            batch = windows[torch.randint(len(windows), (self.batch,))]
            optimiser.zero_grad()
            errors = self.predict(batch[:, :-1], torch.arange(self.batch)) - batch[:, -1]
            errors.square().sum().backward()
            optimiser.step()
            losses.append(errors.detach().square().mean().item() * self.scale**2)
            if step % 25 == 0:
                curve.append({"step": step, "train": np.mean(losses[-25:])})
        self.summary = FitSummary("LSTM with a bias for each row", loss=curve)
        return self

    @torch.no_grad()
    def forecast(self, history, horizon, levels):
        path = list((history.values[-self.chunk :] - self.mean) / self.scale)
        row = len(history) % self.batch  # where this origin would sit in a test batch
        for _ in range(horizon):
            window = torch.tensor([path[-self.chunk :]], dtype=torch.float32)
            path.append(self.predict(window, row).item())
        return self.mean + self.scale * np.array(path[-horizon:])
