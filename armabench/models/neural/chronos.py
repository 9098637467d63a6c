"""Amazon's pretrained Chronos models (Ansari et al. 2024, 2025), through their own package."""

import functools
import importlib.util
import inspect
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.distributions import Quantiles
from armabench.core.errors import InputError, describe
from armabench.core.forecast import Forecast
from armabench.core.gaps import last_observed, observed
from armabench.core.options import Size
from armabench.core.seeds import fingerprint
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster, Traits
from armabench.models.base import Composite, Role
from armabench.models.compose.joined_steps import JoinedSteps
from armabench.models.features.regressors import to_length, varies
from armabench.models.neural.devices import Device, device_of, is_gpu


def _centre_and_scale(values: Array) -> tuple[float, float]:
    seen = observed(values)
    moved = seen - seen[0] if len(seen) else np.zeros(1)
    return float(seen[:1].sum() + moved.mean()), float(moved.std())


def _reads_regressors(pipeline: Any) -> bool:
    """Tell whether its `predict` takes regressors, and with them can learn across a batch."""
    return "cross_learning" in inspect.signature(pipeline.predict).parameters


class _Request(NamedTuple):
    """Every column is standardised in float64, so that an offset costs float32 no digits."""

    target: Array
    past: dict[str, Array]
    future: dict[str, Array]
    centre: float
    scale: float


@functools.lru_cache(maxsize=2)
def _pipeline(model: str, revision: str | None, device: str) -> Any:
    import torch
    import transformers
    from chronos import BaseChronosPipeline

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pinned = {} if Path(model).is_dir() else {"revision": revision}
    pipeline = BaseChronosPipeline.from_pretrained(model, torch_dtype=torch.float32, **pinned)
    if not hasattr(pipeline, "quantiles"):
        raise InputError(
            f"{model} samples its forecasts; use Chronos-Bolt, Chronos-2 or a later one"
        )
    pipeline.inner_model.to(device_of(device))
    return pipeline


@dataclass(frozen=True)
class _Pretrained(Fitted):
    options: "Chronos"
    columns: list[str]
    summary: FitSummary

    def parts(self) -> Mapping[str, object]:
        return {"module": self.options.pipeline().inner_model}

    def _request(self, series: Series, origin: int, horizon: int) -> _Request:
        last = last_observed(series.values[:origin])
        start = max(min(origin - self.options.context, last), 0)
        target = series.values[start:origin]
        centre, scale = _centre_and_scale(target)
        past, future = {}, {}
        for name in self.columns:
            column = series.known[name] if name in series.known else series.past[name]
            middle, spread = _centre_and_scale(column[start:origin])
            past[name] = (column[start:origin] - middle) / (spread or 1.0)
            if name in series.known:
                ahead = to_length(column[: origin + horizon], origin + horizon)[origin:]
                future[name] = (ahead - middle) / (spread or 1.0)
        return _Request((target - centre) / (scale or 1.0), past, future, centre, scale)

    def quantiles(self, requests: Sequence[_Request], horizon: int) -> list[Array]:
        """Return (quantiles, horizon) for each request, in the units of its series."""
        import torch

        pipeline, size = self.options.pipeline(), self.options.batch_size
        # A batch holds later origins of the same series, which no forecast may learn from.
        apart = {"cross_learning": False} if _reads_regressors(pipeline) else {}
        order, found = np.argsort([len(r.target) for r in requests], kind="stable"), {}
        for first in range(0, len(order), size):  # like lengths together, which saves padding
            batch = [requests[i] for i in order[first : first + size]]
            inputs: list[object] = [torch.tensor(r.target, dtype=torch.float32) for r in batch]
            if self.columns:
                inputs = [
                    {"target": r.target, "past_covariates": r.past, "future_covariates": r.future}
                    for r in batch
                ]
            with warnings.catch_warnings(action="ignore"):
                grids = pipeline.predict(inputs, prediction_length=horizon, **apart)
            for index, grid in zip(order[first:], grids, strict=False):
                ordered = np.sort(grid.double().cpu().numpy().reshape(-1, horizon), axis=0)
                found[index] = requests[index].centre + requests[index].scale * ordered
        return [found[index] for index in range(len(requests))]

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        grids, size = [], self.options.batch_size
        for first in range(0, len(origins), size):
            requests = [self._request(series, o, horizon) for o in origins[first : first + size]]
            grids += self.quantiles(requests, horizon)
        return self._as_forecast(grids)

    @property
    def batch_key(self) -> Hashable:
        return id(self.options), *self.columns

    @classmethod
    def forecast_batch(
        cls, fits: Sequence[Self], histories: Sequence[Series], horizon: int
    ) -> list[Forecast]:
        model = fits[0]
        requests = [model._request(series, len(series), horizon) for series in histories]
        return [model._as_forecast([grid]) for grid in model.quantiles(requests, horizon)]

    def _as_forecast(self, grids: Sequence[Array]) -> Forecast:
        chances, grid = np.array(self.options.pipeline().quantiles), np.stack(grids, axis=1)
        return Forecast.of(Quantiles.of(chances, grid, extrapolates=False))


@dataclass(frozen=True)
class _ZeroShot(Forecaster):
    options: "Chronos"

    @property
    def description(self) -> str:
        return self.options.model

    def fit(self, history: Series, context: FitContext) -> _Pretrained:
        options, given = self.options, {**history.known, **history.past}
        reads = _reads_regressors(options.pipeline())
        expected = bool(given) and options.traits().uses_regressors
        notes = ["it reads no regressors"] if expected and not reads else []
        columns = [name for name in given if reads and varies(given[name][: len(history)])]
        name = f"{Path(options.model).name} at {(options.weights or 'main')[:12]}"
        return _Pretrained(options, columns, FitSummary(name, notes=notes))


class Chronos(Composite):
    """A pretrained Chronos-Bolt, Chronos-2 or later model. Needs armabench[pretrained]."""

    model: str = Field(default="amazon/chronos-2", description="a hub name, or a folder")
    weights: str | None = Field(
        default=None, alias="revision", description="a commit or branch; by default the latest"
    )
    context: Annotated[Size, Field(le=100_000)] = Field(default=2048, description="points it reads")
    batch_size: Annotated[Size, Field(le=4096)] = 64
    device: Device = "cpu"

    role = Role.PRETRAINED
    cost = 1
    revision = 3

    def traits(self) -> Traits:
        # Only a loaded model can tell, and `check` loads none. A fit says so if this was wrong.
        reads_regressors = "bolt" not in self.model.lower()
        return Traits(
            ("chronos",),
            uses_regressors=reads_regressors,
            gains_from_batches=True,
            on_gpu=is_gpu(self.device),
        )

    def settled(self) -> Self:
        """Pin the revision that the name has now, so that a run's record says which it was."""
        if importlib.util.find_spec("chronos") is None:
            raise InputError('chronos needs an extra: run pip install ".[pretrained]" in armabench')
        if (folder := Path(self.model)).is_dir():
            files = sorted(
                f for f in folder.iterdir() if f.suffix in (".json", ".safetensors", ".bin")
            )
            contents = "".join(f.name + fingerprint(f.read_bytes()) for f in files)
            return self.with_options({"revision": fingerprint(contents.encode())[:40]})
        from huggingface_hub import hf_hub_download

        try:
            path = hf_hub_download(self.model, "config.json", revision=self.weights)
        except Exception as error:
            raise InputError(
                f"{self.model} is no folder here, and could not be downloaded from huggingface.co "
                f"({describe(error)[:160]}). Check the name and the connection, or give a folder"
            ) from None
        return self.with_options({"revision": Path(path).parent.name})

    def pipeline(self) -> Any:
        return _pipeline(self.model, self.weights, self.device)

    def build(self) -> Forecaster:
        return JoinedSteps(_ZeroShot(self))
