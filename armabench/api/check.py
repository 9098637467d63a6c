"""`check`: what a config would do, and whether its plug-ins keep the contract."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from armabench.config.cells import Cell
from armabench.config.experiment import Experiment
from armabench.core.errors import SkipTask, count, describe
from armabench.core.gaps import observed
from armabench.core.plugins import plugins_in
from armabench.core.series import Series
from armabench.core.tree import Forecaster, outline
from armabench.data.processes.base import Simulated
from armabench.models.compose.assembly import assemble, traits_of
from armabench.models.neural.options import Neural
from armabench.runner.plan import Planner

TRIAL_LENGTH, TRIAL_SERIES, TRIAL_STEPS = 1000, 6, 20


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
        pretrains = any(block.options.pretraining for block in cell.models.values())
        return [short.replicate(seed).series for seed in range(TRIAL_SERIES if pretrains else 1)]
    longest = sorted(planner.loaded[cell.data.spec].series, key=lambda s: -len(observed(s.values)))
    panel = [
        s.as_series() for s in longest[:TRIAL_SERIES] if len(s.values) >= len(longest[0].values) / 2
    ]
    return [s.between(max(len(s) - max(TRIAL_LENGTH, 4 * s.period), 0), len(s)) for s in panel]


def _try_plugin(cell: Cell, label: str | None, planner: Planner) -> None:
    from armabench.data.processes.plugin import PluginProcess
    from armabench.evaluation.conformance import check_model, check_process
    from armabench.kernels.cache import load_library

    scheme, panel = cell.evaluation.options, _trial_panel(cell, planner)  # refuses a bad simulation
    if label is None:
        process = cell.data.options
        assert isinstance(process, PluginProcess)
        short = process.model_copy(update={"T": min(process.T, 4 * TRIAL_LENGTH)})
        prepared = process.prepared(0)
        check_process(lambda: short.copy_of(prepared), short.simulated_by, scheme)
        return
    model = cell.models[label].options.with_options({"tune": None})
    if isinstance(model, Neural) and model.pretrain:
        model = model.with_options({"max_steps": TRIAL_STEPS})
    for name in traits_of(model).libraries:
        load_library(name)

    def build(training_parts: Sequence[Series]) -> Forecaster:
        return assemble(model).fit_panel(training_parts, scheme.context(0, rolling=True))

    check_model(build, panel, scheme)


def _trees(experiment: Experiment) -> list[str]:
    """Outline what each model is made of, in the first cell that has it."""
    first = {k: b.options for cell in reversed(experiment.cells) for k, b in cell.models.items()}
    trees = {label: assemble(model) for label, model in first.items()}
    return [
        line
        for label, tree in trees.items()
        if tree.children
        for line in (f"Model {label}:", *(f"  {node}" for node in outline(tree)))
    ]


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

    lines += _trees(experiment)

    plugins: dict[str, tuple[Cell, str | None]] = {}
    for cell in experiment.cells:
        for label, block in [(None, cell.data), *cell.models.items()]:
            if plugins_in(block.as_spec()):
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
