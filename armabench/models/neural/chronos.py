"""Amazon's pretrained Chronos models (Ansari et al. 2024, 2025), through their own package."""

import functools
import importlib.util
import inspect
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from armabench.core.contract import FitContext, FitSummary, Forecast, Levels, OnePassFitted
from armabench.core.errors import InputError, describe
from armabench.core.gaps import observed
from armabench.core.options import Size
from armabench.core.seeds import fingerprint
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Traits
from armabench.models.base import Model, Role
from armabench.models.features.regressors import to_length, varies
from armabench.models.neural.devices import Device, device_of, is_gpu
from armabench.models.neural.quantiles import from_grid

_anticipated: dict[bytes, Array] = {}  # quantiles by request, for the batch of series in hand


def _centre_and_scale(values: Array) -> tuple[float, float]:
    seen = observed(values)
    moved = seen - seen[0] if len(seen) else np.zeros(1)
    return float(seen[:1].sum() + moved.mean()), float(moved.std())


def _reads_regressors(pipeline: Any) -> bool:
    """Whether its `predict` takes regressors, and with them can learn across a batch."""
    return "cross_learning" in inspect.signature(pipeline.predict).parameters


class _Request(NamedTuple):
    """Every column is standardised in float64, so that an offset costs float32 no digits."""

    target: Array
    past: dict[str, Array]
    future: dict[str, Array]
    centre: float
    scale: float

    @property
    def key(self) -> bytes:
        return b"".join(
            a.tobytes() for a in (self.target, *self.past.values(), *self.future.values())
        )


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
class _Pretrained(OnePassFitted):
    options: "Chronos"
    columns: list[str]
    summary: FitSummary

    def _request(self, series: Series, origin: int, horizon: int) -> _Request:
        last = int(np.flatnonzero(~np.isnan(series.values[:origin]))[-1])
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
        """For each request, (horizon, quantiles) in standard units."""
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
                found[index] = np.sort(grid.double().cpu().numpy().reshape(-1, horizon).T)
        return [found[index] for index in range(len(requests))]

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        grids, size = [], self.options.batch_size
        for first in range(0, len(origins), size):
            requests = [self._request(series, o, horizon) for o in origins[first : first + size]]
            ready = (
                _anticipated.get(self.options.key(horizon) + requests[0].key)
                if len(origins) == 1
                else None
            )
            found = self.quantiles(requests, horizon) if ready is None else [ready]
            grids += [r.centre + r.scale * grid for r, grid in zip(requests, found, strict=True)]
        grid, have = np.array(grids), tuple(self.options.pipeline().quantiles)
        return from_grid(grid[..., have.index(0.5)], grid, have, levels, extrapolate=False)


class Chronos(Model):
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
    revision = 2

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
        """With the revision that the name has now, so that a run's record says which it was."""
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

    def key(self, horizon: int) -> bytes:
        return f"{self.model}{self.weights}{horizon}".encode()

    def pipeline(self) -> Any:
        return _pipeline(self.model, self.weights, self.device)

    def fit(self, history: Series, context: FitContext) -> _Pretrained:
        reads, given = _reads_regressors(self.pipeline()), {**history.known, **history.past}
        notes = (
            []
            if reads or not given or not self.traits().uses_regressors
            else ["it reads no regressors"]
        )
        given = given if reads else {}
        columns = [name for name, column in given.items() if varies(column[: len(history)])]
        name = f"{Path(self.model).name} at {(self.weights or 'main')[:12]}"
        return _Pretrained(self, columns, FitSummary(name, notes=notes, point="median"))
