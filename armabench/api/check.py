"""`check`: what a config would do, and whether its plug-ins keep the contract."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from armabench.config.cells import Cell
from armabench.config.experiment import Experiment
from armabench.core.contract import FitContext, Forecaster
from armabench.core.errors import SkipTask, count, describe
from armabench.core.gaps import observed
from armabench.core.series import Series
from armabench.data.processes.base import Simulated
from armabench.runner.plan import Planner

TRIAL_LENGTH, TRIAL_SERIES = 1000, 6


@dataclass(frozen=True)
class Checked:
    resolved: str
    lines: list[str]
    breaches: list[str]


def _trial_panel(cell: Cell, planner: Planner) -> list[Series]:
    if isinstance(process := cell.data.options, Simulated):
        short = process.model_copy(
            update={"T": min(process.T, max(TRIAL_LENGTH, 4 * process.season))}
        )
        return [Series(short.replicate(0).values, process.season)]
    longest = sorted(
        planner.loaded[cell.data.spec].series, key=lambda s: -len(observed(s.values))
    )
    panel = [
        s.as_series() for s in longest[:TRIAL_SERIES] if len(s.values) >= len(longest[0].values) / 2
    ]
    return [s.between(max(len(s) - max(TRIAL_LENGTH, 4 * s.period), 0), len(s)) for s in panel]


def _try_plugin(cell: Cell, label: str | None, planner: Planner) -> None:
    from armabench.data.processes.plugin import PluginProcess
    from armabench.evaluation.conformance import check_model, check_process
    from armabench.kernels.cache import load_library
    from armabench.models.compose.assembly import assemble, libraries_of
    from armabench.models.compose.wrapper import learn

    scheme, panel = cell.evaluation.options, _trial_panel(cell, planner)  # refuses a bad simulation
    if label is None:
        process = cell.data.options
        assert isinstance(process, PluginProcess)
        prepared = process.prepared(0)
        check_process(
            lambda: process.copy_of(prepared),
            min(process.T, 4 * TRIAL_LENGTH),
            process.season,
            scheme,
        )
        return
    model = cell.models[label].options.with_options({"tune": None})
    for name in libraries_of(model):
        load_library(name)

    def build(training_parts: Sequence[Series]) -> Forecaster:
        return learn(assemble(model), training_parts, FitContext(0, scheme.horizon, 1))

    check_model(build, panel, scheme)


def check_experiment(experiment: Experiment) -> Checked:
    planner = Planner(experiment)
    plan, lines = planner.plan, list(planner.notes)
    sizes = [
        count(len(plan.cells), "cell"),
        count(len(plan.series), "series"),
        count(len(plan.tasks), "task"),
    ]
    saved = len(plan.entries) - len(plan.tasks)
    lines.append(
        ", ".join(sizes)
        + (f" ({saved:,} more are equal to these, and share their results)." if saved else ".")
    )
    if planner.fits > len(plan.tasks):
        lines.append(f"With tuning and refitting, that is {count(planner.fits, 'fit')}.")

    plugins: dict[str, tuple[Cell, str | None]] = {}
    for cell in experiment.cells:
        for label, block in [(None, cell.data), *cell.models.items()]:
            if '"plugin":{' in block.spec:
                plugins.setdefault(label or block.type.rpartition(":")[2], (cell, label))
    breaches = []
    for name, (cell, label) in plugins.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                _try_plugin(cell, label, planner)
            lines.append(f"Plug-in {name} keeps the contract and passes the look-ahead audit.")
        except SkipTask as reason:
            lines.append(f"Plug-in {name} could not be tried: {reason}.")
        except (Exception, SystemExit) as error:
            breaches.append(f"Plug-in {name} fails: {describe(error)}")
    return Checked(planner.resolved, lines, breaches)
