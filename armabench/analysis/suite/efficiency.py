"""From each replicate's excess to efficiencies, with a bootstrap over the replicates of each task.

The tasks are fixed, so only their replicates are resampled. Models on one seed get the same
resamples, and so their differences are paired.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from armabench.core.seeds import derive_seed
from armabench.core.series import Array, Mask
from armabench.models import ORACLE
from armabench.store.reader import Reader
from armabench.store.rows import OK

MEASURES = {"efficiency": "excess_pct", "crps_efficiency": "excess_crps_pct"}
RESAMPLES = 2000


@dataclass(frozen=True)
class Losses:
    """Arrays of (tasks, measures, replicates), with NaN where there is no result.

    An excess is in percent of its divisor, which is 1 where the optimum's expected loss is known.
    """

    seed: int
    tasks: list[str]
    divisors: Array
    baseline: Array
    models: dict[str, Array]

    @classmethod
    def of_run(cls, reader: Reader) -> Self:
        about, entries = reader.about["suite"], reader.entries
        shape = (len(reader.cells), len(MEASURES), int(entries["replicate"].max()) + 1)
        done, excesses = entries[entries["status"] == OK], list(MEASURES.values())

        def table(rows: Mask, columns: list[str]) -> Array:
            found, own = np.full(shape, np.nan), done[rows]
            found[own["cell"], :, own["replicate"]] = own[columns].to_numpy()
            return found

        divisors = table(done["model"] == ORACLE, [f"{name}_base" for name in excesses])
        baselines = np.array(list(about["baselines"].values()))[done["cell"]]
        return cls(
            about["seed"],
            list(about["baselines"]),
            np.nan_to_num(divisors, nan=1.0),
            table(done["model"] == baselines, excesses),
            {label: table(done["model"] == label, excesses) for label in about["models"]},
        )

    def cut(self, tasks: list[str], replicates: int | None) -> "Losses":
        """Return some of the tasks, and the first of their replicates."""
        rows = [self.tasks.index(task) for task in tasks]
        models = {label: own[rows, :, :replicates] for label, own in self.models.items()}
        shared = (table[rows, :, :replicates] for table in (self.divisors, self.baseline))
        return Losses(self.seed, tasks, next(shared), next(shared), models)

    @cached_property
    def _counts(self) -> Array:
        """How often each replicate is drawn, as (tasks, replicates, resamples); at first, once.

        A resample is one replicate short, which gives a mean its right variance however few
        they are (McCarthy and Snowden 1985).
        """
        n = self.divisors.shape[2]
        rngs = (np.random.default_rng(derive_seed("bootstrap", self.seed, t)) for t in self.tasks)
        drawn = (rng.multinomial(n - 1, np.full(n, 1 / n), RESAMPLES).T for rng in rngs)
        return np.array([np.column_stack([np.ones(n), own]) for own in drawn])

    def efficiencies(self, excess: Array) -> Array:
        """Return (tasks, measures, 1 + resamples): the estimate, and then each resample's."""
        ratios = 1 + (excess @ self._counts) / (self.divisors @ self._counts) / 100
        return np.asarray(100 / ratios.clip(0.5))  # on counts, a few resamples could fall to 0

    def credited(self, excess: Array) -> Array:
        """Give a task that lacks any result the baseline's efficiency, and no task less.

        Were a bad forecast to count for less than none, skipping could raise a score.
        """
        return np.asarray(np.fmax(self.efficiencies(excess), self.baseline_efficiencies))

    @cached_property
    def baseline_efficiencies(self) -> Array:
        return self.efficiencies(self.baseline)


def geometric_mean(efficiencies: Array) -> Array:
    """Average over the tasks, and centre the resamples on the estimate.

    The log of a mean of skewed losses is biased, and each resample would add that bias again.
    """
    logs = np.log(efficiencies).mean(axis=0)
    logs[:, 1:] += logs[:, :1] - logs[:, 1:].mean(axis=1, keepdims=True)
    return np.asarray(np.exp(logs))


def with_ends(values: Array) -> dict[str, float]:
    """Name each measure's estimate and 95% interval, from (measures, 1 + resamples)."""
    ends = np.quantile(values[:, 1:], [0.025, 0.975], axis=1)
    return {
        name + end: float(number)
        for name, *numbers in zip(MEASURES, values[:, 0], *ends, strict=True)
        for end, number in zip(("", "_low", "_high"), numbers, strict=True)
    }
