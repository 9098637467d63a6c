"""Networks that forecast the next value of one series, started as each recipe wants.

Inputs are (steps, batch, features). A step holds a value, and the regressors of the next one.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from armabench.models.neural.bodies import body_of, recurrent_layers
from armabench.models.neural.constants import Constants, tuned_for
from armabench.models.neural.optimisers import matrices_of
from armabench.models.neural.options import FeedForward, Neural, Recurrent

OUTPUT_GAIN = 50.0  # lets a state that stays near its linear range carry the signal
# By gate, in PyTorch's order. Tuned cells start out replacing most of their state at each step.
TUNED_BIASES = {"LSTM": (0.8, 0.0, 0.0, 1.15), "GRU": (1.15, 0.0, 0.0)}
DELAY_FACTORS = {"LSTM": 1.0, "GRU": 0.58}
FORGET_GATE, CANDIDATE = 1, 2
PREDICTION_CELLS = 200_000  # rows * steps * width a call: bounds memory, and stays in cache

State = Tensor | tuple[Tensor, ...]


class OneStep(nn.Module, ABC):
    """Any body, applied to each window of `chunk` steps."""

    def __init__(self, chunk: int, width: int) -> None:
        super().__init__()
        self.chunk, self.width = chunk, width

    @abstractmethod
    def matrices(self) -> list[list[Tensor]]:
        """Return groups of parameters that side by side make one matrix.

        The output's comes last.
        """

    def continue_paths(self, windows: Tensor, regressors: Tensor, shocks: Tensor) -> Tensor:
        """Return the forecasts along paths that shocks, (steps, paths), lead from each window.

        `regressors` is (steps, batch, features - 1). Returns (steps + 1, batch, paths).
        """
        paths = shocks.shape[1]
        forecasts = [self(windows)[0].repeat_interleave(paths)]
        windows = windows.repeat_interleave(paths, 1)
        for shock, known in zip(shocks, regressors, strict=True):
            value = forecasts[-1] + shock.repeat(len(known))
            step = torch.column_stack([value, known.repeat_interleave(paths, 0)])
            windows = torch.cat([windows[1:], step[None]])
            forecasts.append(self(windows)[0])
        return torch.stack(forecasts).view(len(forecasts), -1, paths)

    @property
    def path_cost(self) -> int:
        return self.width


class Windowed(OneStep):
    def __init__(self, options: Neural, chunk: int, features: int) -> None:
        super().__init__(chunk, 4 * chunk)
        self.body = body_of(options, chunk, features, 1)
        if isinstance(options, FeedForward) and options.recipe == "tuned":
            for parameter in self.matrices()[-1]:  # untrained, it forecasts no change
                nn.init.zeros_(parameter)

    def forward(self, inputs: Tensor, outputs: int = 1) -> Tensor:
        windows = inputs[-(self.chunk + outputs - 1) :].unfold(0, self.chunk, 1)
        return self.body(windows.flatten(0, 1).transpose(1, 2)).view(outputs, -1)  # type: ignore[no-any-return]

    def matrices(self) -> list[list[Tensor]]:
        return matrices_of(self)


class Sequential(OneStep):
    """Recurrent layers and a linear head, which forecast after every step of a longer window."""

    def __init__(
        self, options: Recurrent, chunk: int, features: int, lags: list[int], points: int
    ) -> None:
        """Build the layers.

        Each step also gets the values `lags` before its target, where the window holds them.
        """
        super().__init__(chunk, chunk * options.units)
        self.lags, self.tuned = lags, options.recipe == "tuned"
        self.input_gain, self.output_gain = (
            (tuned_for(points).input_gain, OUTPUT_GAIN) if options.has_delay_line else (1.0, 1.0)
        )
        self.body = recurrent_layers(options, features + len(lags))
        self.head = nn.Linear(options.units, 1)
        if options.start == "torch":
            return
        with torch.no_grad():
            self.head.bias.zero_()
            for _, _, bias, second_bias in self.matrices()[:-1]:  # the two biases add
                bias.zero_()
                second_bias.zero_()
            if options.has_delay_line:
                self._start_as_delay_line(options.title, options.units, tuned_for(points))
            else:
                self._start_textbook(options.units)

    def _start_textbook(self, units: int) -> None:
        self.head.weight.normal_()
        for _, _, bias, _ in self.matrices()[:-1]:
            bias.view(-1, units)[FORGET_GATE] = 1.0  # in a GRU, the update gate

    def _start_as_delay_line(self, cell: str, units: int, tuned: Constants) -> None:
        """Chain the units into a delay line, whose lags training then has only to weigh."""
        self.head.weight.zero_()  # untrained, it forecasts no change
        delay_line = DELAY_FACTORS[cell] * tuned.delay * torch.eye(units).roll(1, 0)
        for depth, (inputs, recurrent, bias, _) in enumerate(self.matrices()[:-1]):
            bias.view(-1, units).copy_(torch.tensor(TUNED_BIASES[cell])[:, None])
            bias.view(-1, units)[FORGET_GATE] = tuned.forget_bias
            recurrent.mul_(0.5).view(-1, units, units)[CANDIDATE] += delay_line
            if depth:  # keeps the signal's size through the stack
                inputs.mul_(2.0)
            else:  # gates respond to the input, while the candidate stays nearly linear in it
                gates = inputs.view(len(TUNED_BIASES[cell]), -1)
                gates[torch.arange(len(gates)) != CANDIDATE] *= tuned.gate_gain

    def _run(self, inputs: Tensor) -> tuple[Tensor, State]:
        if self.lags:
            padded = nn.functional.pad(inputs[..., :1], (0, 0, 0, 0, self.lags[-1], 0))
            earlier = (padded[self.lags[-1] - lag + 1 :][: len(inputs)] for lag in self.lags)
            inputs = torch.cat([inputs, *earlier], dim=-1)
        return self.body(inputs * self.input_gain)  # type: ignore[no-any-return]

    def _read(self, states: Tensor) -> Tensor:
        return self.head(states).squeeze(-1) * self.output_gain  # type: ignore[no-any-return]

    def forward(self, inputs: Tensor, outputs: int = 1) -> Tensor:
        return self._read(self._run(inputs)[0][-outputs:])

    def matrices(self) -> list[list[Tensor]]:
        layers = [list[Tensor](layer) for layer in self.body.all_weights]
        return [*layers, [self.head.weight, self.head.bias]]

    @property
    def path_cost(self) -> int:
        return self.body.hidden_size if self.tuned else self.width

    def continue_paths(self, windows: Tensor, regressors: Tensor, shocks: Tensor) -> Tensor:
        """Continue paths from the last state.

        A tuned network has learnt to go on past its chunk, so a path costs one cell a step.
        """
        if not self.tuned:
            return super().continue_paths(windows, regressors, shocks)
        paths, (states, state) = shocks.shape[1], self._run(windows)
        parts = tuple(
            x.repeat_interleave(paths, 1) for x in (state if isinstance(state, tuple) else [state])
        )
        state = parts if isinstance(state, tuple) else parts[0]
        values = list(windows[..., 0].repeat_interleave(paths, 1)) if self.lags else []
        forecasts = [self._read(states[-1]).repeat_interleave(paths)]
        for shock, known in zip(shocks, regressors, strict=True):
            values.append(forecasts[-1] + shock.repeat(len(known)))
            earlier = [values[-lag] for lag in self.lags]
            step = torch.column_stack([values[-1], known.repeat_interleave(paths, 0), *earlier])
            states, state = self.body(step[None] * self.input_gain, state)
            forecasts.append(self._read(states[0]))
        return torch.stack(forecasts).view(len(forecasts), -1, paths)


def one_step(options: Neural, chunk: int, features: int, lags: list[int], points: int) -> OneStep:
    if isinstance(options, Recurrent):
        return Sequential(options, chunk, features, lags, points)
    return Windowed(options, chunk, features)


@torch.no_grad()
def next_values(network: OneStep, inputs: Tensor, origins: Tensor) -> Tensor:
    """Forecast one step from the windows of `inputs`, (length, features), before `origins`."""
    back = torch.arange(-network.chunk, 0, device=origins.device)[:, None]
    rows = max(PREDICTION_CELLS // network.width, 32)
    parts = [network(inputs[part + back])[0] for part in torch.split(origins, rows) if len(part)]
    return torch.cat([inputs.new_zeros(0), *parts])
