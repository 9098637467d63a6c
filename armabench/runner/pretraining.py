"""The draws that a model is pretrained on, and keeping what it learnt until its run is finished.

What it learnt is a pickle, so it lies in the user's own cache and never in the run's folder, which
may come from a stranger. Where that cache lacks it, the same seeds train it again.
"""

import contextlib
import pickle
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs

from armabench.core.errors import StorageError
from armabench.core.family import Family, family_size
from armabench.core.files import replacing
from armabench.core.gaps import first_observed
from armabench.core.seeds import canonical, derive_seed, fingerprint
from armabench.core.series import Array, Positions
from armabench.evaluation.asking import ask
from armabench.runner.blocks import parsed_process, parsed_scheme
from armabench.runner.jobs import Batch, JobSpec, Learnt, PanelJob, Staged
from armabench.store.record import Meta
from armabench.store.rows import OK


def pretraining_seed(model_seed: int, index: int) -> int:
    """Return a seed above 32 bits, which no evaluated replicate has."""
    return ((index + 1) << 32) + derive_seed("pretraining", model_seed, index)


def draw_family(job: PanelJob) -> Family:
    """Draw whole series, from where the evaluation's window starts."""
    process, scheme = parsed_process(job.spec.data), parsed_scheme(job.spec.evaluation)
    first_origin = scheme.test_start(process.T)
    start = max(first_origin - (scheme.window or first_origin), 0)
    size = family_size(job.spec.pretrain, process.T)
    draws = [process.replicate(pretraining_seed(job.spec.seed, index)) for index in range(size)]
    starts = [start + first_observed(draw.values[start:]) for draw in draws]

    def optimal(index: int, origins: Positions, horizon: int) -> Array:
        draw = draws[index]
        optimum = draw.optimum.fit(draw.series, job.context)
        return ask(optimum, draw.series, origins + starts[index], horizon).mean

    series = (
        draw.series.between(own, process.T) if own else draw.series
        for draw, own in zip(draws, starts, strict=True)
    )
    return Family(series, optimal, first_origin - start)


class Shelf:
    """One unfinished run's pretrained models."""

    def __init__(self, meta: Meta) -> None:
        run = fingerprint(canonical([meta["started"], meta["resolved"]]).encode())[:16]
        self._folder = Path(platformdirs.user_cache_dir("armabench")) / f"pretrained-{run}"
        self._methods = meta["methods"]

    def _path(self, spec: JobSpec) -> Path:
        blocks = [spec.model, spec.data, spec.evaluation, spec.seed, self._methods]
        return self._folder / fingerprint(canonical(blocks).encode())[:16]

    def through(self, spec: JobSpec, staged: Staged) -> Iterator[Batch | Staged]:
        """Yield a stage's batches at once if its model is here, and else keep that model."""
        path = self._path(spec)

        def keep(learnt: Sequence[Learnt]) -> Iterator[Batch]:
            if learnt[0].status == OK:
                with contextlib.suppress(OSError, StorageError):  # then resuming only takes longer
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with replacing(path) as file:
                        pickle.dump(list(learnt), file)
            return staged.then(list(learnt))

        if path.is_file():
            yield from staged.then(pickle.loads(path.read_bytes()))
        else:
            yield Staged(staged.first, keep)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
