"""The training loop. The same recipe gives the same weights on the same machine."""

import functools
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from armabench.core.errors import InputError
from armabench.kernels.features.rows import COLUMNS
from armabench.models.neural.devices import device_of
from armabench.models.simnet.network import CHANCES, MEDIAN, Library, forward, shapes
from armabench.training.dice import Dice
from armabench.training.examples import Examples, draw_examples
from armabench.training.muon import Muon

Weights = dict[str, torch.Tensor]
POOLED_ROUNDS = 200  # batches mix so many rounds' examples; from fewer, series are learnt by heart
WIDTH_POWER = 0.6


@dataclass(frozen=True)
class Recipe:
    """A round draws `fresh` examples, and then takes `steps` steps on those of the last rounds."""

    seed: int = 0
    rounds: int = 1300
    width: int = 256
    blocks: int = 3
    fresh: int = 32_768
    steps: int = 10
    batch: int = 4096
    learning_rate: float = 0.002
    weight_decay: float = 0.1


def _dice(recipe: Recipe, purpose: str, number: int) -> Dice:
    return Dice(np.random.PCG64([recipe.seed, number, *purpose.encode()]))


def _draw(recipe: Recipe, number: int) -> Examples:
    return draw_examples(_dice(recipe, "examples", number), recipe.fresh)


def _examples(recipe: Recipe, numbers: range, drawers: int) -> Iterator[Examples]:
    """Yield each round's examples. They depend on its number alone, whoever draws them."""
    loader = torch.utils.data.DataLoader(  # type: ignore[var-annotated]
        numbers,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=functools.partial(_draw, recipe),
        num_workers=drawers,
    )
    return iter(loader)


def _library(device: torch.device) -> Library:
    def single(x: torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(x, dtype=torch.float32, device=device)

    return Library(torch, torch.nn.functional.silu, lambda x: x.softmax(1), single)


def _first_weights(recipe: Recipe, device: torch.device) -> Weights:
    generator, weights = torch.Generator().manual_seed(recipe.seed), {}
    for name, (inputs, outputs) in shapes(COLUMNS, recipe.width, recipe.blocks).items():
        gain = 0.1 if name == "last" else 0.5 if name.startswith("down") else 1.0
        weights[name] = gain * inputs**-0.5 * torch.randn(inputs, outputs, generator=generator)
        weights[f"{name}_bias"] = torch.zeros(outputs)
    return {name: tensor.to(device).requires_grad_() for name, tensor in weights.items()}


def _precision(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware has it. Emulated, it takes days instead of an hour."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _optimisers(
    weights: Weights, recipe: Recipe, precision: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and Adam for the rest."""
    hidden = [name for name, tensor in weights.items() if tensor.ndim == 2 and name != "last"]
    return [
        Muon([weights[name] for name in hidden], recipe.weight_decay, precision),
        torch.optim.AdamW(
            [tensor for name, tensor in weights.items() if name not in hidden],
            betas=(0.9, 0.98),
            weight_decay=recipe.weight_decay,
        ),
    ]


def pinball_loss(
    quantiles: torch.Tensor, outcomes: torch.Tensor, on_floor: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the loss to descend, and the mean of log(1 + pinball loss), which shows progress.

    Each row is divided by nearly its forecast's own width, so that easy series count too. That
    width depends on the past alone, so the true quantiles still minimise the loss.
    """
    chances = quantiles.new_tensor(CHANCES)
    errors = outcomes[:, None] - quantiles
    errors = torch.where(on_floor[:, None] & (errors > 0), 0.0, errors)
    losses = torch.maximum(chances * errors, (chances - 1) * errors)
    pinball = losses @ (chances * (1 - chances)) ** -0.3 / len(chances)
    width = (quantiles[:, MEDIAN + 5] - quantiles[:, MEDIAN - 5]).detach() + 0.1
    return (pinball / width**WIDTH_POWER).mean(), pinball.detach().log1p().mean()


class Training:
    """One network's training, which can be saved after any round and taken up again."""

    def __init__(self, recipe: Recipe, device: str = "auto") -> None:
        self.recipe, self.device, self.done = recipe, device_of(device), 0
        self.weights = _first_weights(recipe, self.device)
        self.precision = _precision(self.device)
        self.optimisers = _optimisers(self.weights, recipe, self.precision)
        self._pool: list[torch.Tensor] = []

    def _keep(self, number: int, fresh: Examples) -> None:
        """Put one round's examples in the place of the oldest."""
        size, kept = self.recipe.fresh, min(POOLED_ROUNDS, self.recipe.rounds)
        parts = [*map(torch.from_numpy, fresh)]
        self._pool = self._pool or [
            part.new_empty((kept * size, *part.shape[1:]), device=self.device) for part in parts
        ]
        for table, part in zip(self._pool, parts, strict=True):
            table[number % POOLED_ROUNDS * size :][:size] = part

    def _step(self, chosen: torch.Tensor, progress: float) -> float:
        rows, outcomes, on_floor = (table[chosen] for table in self._pool)
        with torch.autocast(self.device.type, torch.bfloat16, self.precision == torch.bfloat16):
            quantiles, _ = forward(self.weights, rows.float(), _library(self.device))
        loss, shown = pinball_loss(quantiles, outcomes, on_floor)
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0, error_if_nonfinite=True)
        rate = self.recipe.learning_rate * min(0.05 + 30 * progress, 1, 1.25 * (1 - progress))
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return float(shown)

    def rounds(self, drawers: int = 0) -> Iterator[float]:
        """Train to the end, and yield each round's mean loss. `drawers` processes simulate."""
        recipe = self.recipe
        drawn = max(self.done - POOLED_ROUNDS, 0)
        supply = _examples(recipe, range(drawn, recipe.rounds), drawers)
        # Drawing runs ahead, so that the first examples and the last are used as often.
        lead = min(POOLED_ROUNDS, recipe.rounds) // 2 + 1
        while self.done < recipe.rounds:
            while drawn < min(self.done + lead, recipe.rounds):
                self._keep(drawn, next(supply))
                drawn += 1
            pooled = min(drawn, POOLED_ROUNDS) * recipe.fresh
            batches = _dice(recipe, "batches", self.done).choice(
                pooled, (recipe.steps, recipe.batch), replace=recipe.steps * recipe.batch > pooled
            )
            losses = [
                self._step(torch.from_numpy(chosen), (self.done + k / recipe.steps) / recipe.rounds)
                for k, chosen in enumerate(batches)
            ]
            self.done += 1
            yield float(np.mean(losses))

    def save(self, checkpoint: Path) -> None:
        state = {"recipe": asdict(self.recipe), "done": self.done, "weights": self.weights}
        state["optimisers"] = [optimiser.state_dict() for optimiser in self.optimisers]
        torch.save(state, partial := checkpoint.with_name(f"{checkpoint.name}.partial"))
        partial.replace(checkpoint)

    def load(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, self.device, weights_only=True)
        if state["recipe"] != asdict(self.recipe):
            raise InputError(f"{checkpoint} was left by other options; use those, or delete it")
        self.done = state["done"]
        for name, tensor in self.weights.items():
            tensor.data.copy_(state["weights"][name])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def export(self, path: Path) -> None:
        """Write the weights as `simnet` reads them: 16-bit floats, and no pickle."""
        halves = {name: t.detach().cpu().half().numpy() for name, t in self.weights.items()}
        with path.open("wb") as file:
            np.savez(file, **halves)  # type: ignore[arg-type]
