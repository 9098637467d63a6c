"""`check`: what a config would do, and whether its plug-ins keep the contract."""

import functools
import warnings
from dataclasses import dataclass

from armabench.config.cells import Cell
from armabench.config.experiment import Experiment
from armabench.core.contract import Series
from armabench.core.errors import SkipTask, count, describe
from armabench.core.plugins import is_reference
from armabench.runner.plan import Planner

TRIAL_LENGTH = 1000


@dataclass(frozen=True)
class Checked:
    resolved: str
    lines: list[str]
    breaches: list[str]


def _trial_series(cell: Cell, planner: Planner) -> Series:
    if cell.simulated:
        process = cell.data.options
        short = process.model_copy(
            update={"T": min(process.T, max(TRIAL_LENGTH, 4 * process.season))}
        )
        return Series(short.from_seed(0), process.season)
    longest = max(planner.loaded[cell.data.spec].series, key=lambda series: len(series.values))
    return Series(longest.values[-max(TRIAL_LENGTH, 4 * longest.period) :], longest.period)


def _try_plugin(cell: Cell, label: str | None, planner: Planner) -> None:
    from armabench.evaluation.conformance import check_model, check_process
    from armabench.models.assembly import assemble

    scheme = cell.evaluation.options
    if label is None:
        process = cell.data.options
        _trial_series(cell, planner)  # refuses a wrong length or NaN
        check_process(process.instance(), min(process.T, 4 * TRIAL_LENGTH), process.season, scheme)
    else:
        model = cell.models[label].options.with_options({"tune": None})
        check_model(functools.partial(assemble, model), _trial_series(cell, planner), scheme)


def check_experiment(experiment: Experiment) -> Checked:
    planner = Planner(experiment)
    plan = planner.plan
    lines = [loaded.description() for loaded in planner.loaded.values()]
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
            if is_reference(block.type):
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
