"""A suite run's tables: each model by tag and by task, and the differences between models."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from armabench.analysis.suite.efficiency import MEASURES, Losses, geometric_mean, with_ends
from armabench.analysis.suite.leaderboard import ALL, BASELINE, FLOOR_SOURCE, REFERENCE, RUN
from armabench.analysis.suite.references import read_references
from armabench.core.series import Array
from armabench.core.settings import Settings
from armabench.models import FLOOR, MODELS
from armabench.store.reader import Reader

NO_RESULT, BELOW = "skipped or failed", "below the baseline"
NO_DISTRIBUTION, CRPS_BELOW = "for CRPS only: no distribution", "for CRPS only: below the baseline"


class Entrant(NamedTuple):
    label: str
    source: str
    own: Array  # (tasks, measures, 1 + resamples)
    credited: Array


class SuiteScores:
    def __init__(self, reader: Reader) -> None:
        self.about, self._reader = reader.about["suite"], reader
        self.tasks = list(self.about["baselines"])

    def _references(self, run: Losses) -> Iterator[Entrant]:
        """Yield the shipped results: on the same draws if the seed is theirs, and else on all."""
        version, losses, about = read_references()
        if version != self.about["version"]:
            return
        losses = losses.cut(self.tasks, run.divisors.shape[2] if losses.seed == run.seed else None)
        specs = [spec for label, spec in self._reader.model_specs().items() if label in run.models]
        for label, excess in losses.models.items():
            own, block = losses.efficiencies(excess), about[label]["block"]
            if label == FLOOR:  # it is no contender, and is shown only where it is known
                yield Entrant("floor", FLOOR_SOURCE, own, own)
            elif not any(_is_block(spec, block) for spec in specs):
                name = f"{label} (reference)" if label in run.models else label
                yield Entrant(name, REFERENCE, own, losses.credited(excess))

    @cached_property
    def entrants(self) -> list[Entrant]:
        """The best first, and the floor last."""
        run = Losses.of_run(self._reader)
        baseline = run.baseline_efficiencies
        found = [
            Entrant(k, RUN, run.efficiencies(x), run.credited(x)) for k, x in run.models.items()
        ]
        found += [*self._references(run), Entrant(BASELINE, BASELINE, baseline, baseline)]
        return sorted(
            found, key=lambda e: (e.source == FLOOR_SOURCE, -np.log(e.credited[:, 0, 0]).sum())
        )

    @cached_property
    def _means(self) -> dict[tuple[int, str], Array]:
        """By an entrant's place and a tag."""
        tags = {ALL: self.tasks} | self.about["tags"]
        rows = {tag: [self.tasks.index(task) for task in tasks] for tag, tasks in tags.items()}
        return {
            (place, tag): geometric_mean(entrant.credited[own])
            for place, entrant in enumerate(self.entrants)
            for tag, own in rows.items()
        }

    @cached_property
    def by_tag(self) -> pd.DataFrame:
        rows = (
            {"model": entrant.label, "tag": tag, **with_ends(values), "source": entrant.source}
            for (place, tag), values in self._means.items()
            for entrant in [self.entrants[place]]
            if not np.isnan(values[0, 0])
        )
        return pd.DataFrame(rows)

    @cached_property
    def by_task(self) -> pd.DataFrame:
        """Return each model's own efficiency, and why the baseline's counts instead, if it does."""
        return pd.DataFrame(
            {"model": entrant.label, "task": task, **with_ends(own), "source": entrant.source}
            | {"counts_as_baseline": _reason(own[:, 0], credited[:, 0])}
            for entrant in self.entrants
            for task, own, credited in zip(self.tasks, entrant.own, entrant.credited, strict=True)
            if not np.isnan(credited[0, 0])
        )

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Set each of the run's models against every other: a difference is a's less b's."""
        rows = []
        for (a, tag), first in self._means.items():
            for b, other in enumerate(self.entrants if self.entrants[a].source == RUN else ()):
                gaps = first - self._means[b, tag]
                if (b > a or other.source != RUN) and not np.isnan(gaps[0, 0]):
                    names = {"model_a": self.entrants[a].label, "model_b": other.label, "tag": tag}
                    rows.append(names | with_ends(gaps) | _p_values(gaps[:, 1:]))
        return pd.DataFrame(rows)


def _is_block(spec: Settings, block: Settings) -> bool:
    """Tell whether a stored spec is what a block as typed comes to, whatever was looked up."""
    if spec["type"] != block["type"]:
        return False
    options = MODELS.build(block).model_dump()
    return all(spec.get(key) == value for key, value in options.items() if key != "revision")


def _reason(own: Array, credited: Array) -> str:
    """Say why a task counts as the baseline's, from its estimates on the two measures."""
    if np.isnan(own[0]):
        return NO_RESULT
    if own[0] < credited[0]:
        return BELOW
    return NO_DISTRIBUTION if np.isnan(own[1]) else CRPS_BELOW if own[1] < credited[1] else ""


def _p_values(gaps: Array) -> dict[str, float]:
    """Return twice the share of resamples on the rarer side of 0."""
    rarer = np.minimum((gaps <= 0).sum(axis=1), (gaps >= 0).sum(axis=1))
    p = np.minimum(2 * (rarer + 1) / (gaps.shape[1] + 1), 1)
    return {f"{name}_p": float(own) for name, own in zip(MEASURES, p, strict=True)}
