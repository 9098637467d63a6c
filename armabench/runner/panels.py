"""The training parts that a fit across series gets: cut so that none holds another's future."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from armabench.core.errors import SkipTask
from armabench.core.series import Positions, Series
from armabench.data.real.observed import Observed
from armabench.evaluation.backtest import training_start
from armabench.evaluation.scheme import Scheme
from armabench.runner.jobs import JobSpec, PanelJob

MOST_SERIES, MOST_POINTS = 5000, 3_000_000


def _fit_origins(series: Observed, test_start: int | None, scheme: Scheme) -> list[int]:
    """Where each of a series' fits stops. None, if it is too short to be tested."""
    if test_start is None:
        return [len(series.values)] if len(series.values) else []
    with contextlib.suppress(SkipTask):
        origins = scheme.origins(test_start, len(series.values))
        return [int(block[0]) for block in scheme.blocks(origins)]
    return []


def _sample(lengths: Positions, seed: int) -> Positions:
    order = np.random.default_rng(seed).permutation(len(lengths))[:MOST_SERIES]
    fitting = max(int(np.count_nonzero(np.cumsum(lengths[order]) <= MOST_POINTS)), 2)
    return np.sort(order[:fitting])


def panel_jobs(
    spec: JobSpec,
    scheme: Scheme,
    series_at: Callable[[int], Observed],
    test_starts: Sequence[int | None],
    *,
    shared_cut: bool,
) -> Iterator[PanelJob]:
    """One for each fit. With `shared_cut`, all series stop at the date of the earliest origin."""
    origins, lengths, dates, rolling = [], [], dict[int, int](), False
    for index, test_start in enumerate(test_starts):
        series = series_at(index)
        origins.append(own := _fit_origins(series, test_start, scheme))
        lengths.append(len(series.values))
        rolling |= (
            test_start is not None and lengths[-1] - test_start >= scheme.horizon + scheme.step
        )
        if shared_cut and own:
            for fit, date in enumerate(series.timeline.raw(np.array(own)).tolist()):
                dates[fit] = min(dates.get(fit, date), date)
    sample = [(index, series_at(index)) for index in _sample(np.array(lengths), spec.seed).tolist()]
    for fit in range(max(map(len, origins))):
        panel: list[Series] = []
        for index, series in sample:
            times, own = series.timeline.times, origins[index]
            if shared_cut and times is not None:
                stop = min(int(times.searchsorted(dates[fit])), len(series.values))
            else:
                stop = own[min(fit, len(own) - 1)] if own else 0
            with contextlib.suppress(SkipTask):
                start = training_start(series.values, stop, scheme.window)
                panel.append(series.as_series(scheme.horizon).until(stop, scheme.horizon, start))
        yield PanelJob(spec, panel, scheme.step if rolling else 0)
