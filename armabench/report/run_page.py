"""What a run's page shows, and in which order."""

import itertools
from collections.abc import Callable

from armabench.report.charts.swept_keys import swept_keys
from armabench.report.page import Chooser, Control, Section
from armabench.report.sections import behaviour, curves, explorer, fitting, overview
from armabench.report.sections.subjects import CellView, RunView

OPENING: tuple[Callable[[RunView], list[Section]], ...] = (
    overview.ranking,
    overview.picture_of_ranking,
    overview.every_row,
    overview.significance,
    explorer.find_a_series,
)
OF_EACH_CELL: tuple[Callable[[CellView], list[Section]], ...] = (
    behaviour.across_series,
    fitting.training,
    behaviour.forecasts,
    behaviour.by_step,
    behaviour.intervals,
    behaviour.regressors,
    fitting.lags,
    fitting.fitted_models,
    fitting.tuning,
    fitting.residuals,
)
CLOSING = (overview.failures, overview.repeating)
# A cell's tables take ten times as long as its curves, so the cells of a large sweep go without.
CELLS_IN_FULL, MOST_CELLS = 300, 5000
POINTS_IN_ALL, MOST_POINTS, FEWEST_POINTS, POINTS_IN_BRIEF = 20_000, 6000, 300, 100


def of_cell(view: CellView) -> list[Section]:
    return [section for build in OF_EACH_CELL for section in build(view)]


def _cell_chooser(run: RunView, finished: list[int], points: int, first: list[Section]) -> Section:
    cells, shown = run.reader.cells, finished[:MOST_CELLS]
    # Each view is made as the page asks for it, and is then let go.
    views = itertools.chain(
        [first],
        (of_cell(CellView(run, index, points)) for index in shown[1:CELLS_IN_FULL]),
        curves.of_cells(run, shown[CELLS_IN_FULL:], POINTS_IN_BRIEF),
    )
    controls = [
        Control(key.title, key.key, key.labels, key.places[shown].tolist())
        for key in swept_keys(cells)
    ]
    remarks = []
    if shown[CELLS_IN_FULL:]:
        remark = f"After the first {CELLS_IN_FULL}, a cell has its curves without its tables."
        if finished[MOST_CELLS:]:
            remark += f" The page holds the first {MOST_CELLS:,} of {len(finished):,} cells."
        remarks.append(f"{remark} For all of any one cell, run it with --set.")
    chooser = Chooser("cell", [cells[index].label for index in shown], views, controls)
    return Section("Choose a cell", [*remarks, chooser])


def run_sections(run: RunView) -> tuple[list[Section], list[Section]]:
    """Return the page's sections; and those of its first cell, whose charts are also saved as
    pictures.
    """
    finished = run.tables.scored["cell"].unique().tolist()
    points = min(max(POINTS_IN_ALL // max(len(finished), 1), FEWEST_POINTS), MOST_POINTS)
    first = middle = of_cell(CellView(run, finished[0], points)) if finished else []
    if len(run.reader.cells) > 1 and finished:
        middle = [_cell_chooser(run, finished, points, first)]
    opening, closing = (
        [section for build in builders for section in build(run)] for builders in (OPENING, CLOSING)
    )
    return [*opening, *middle, *closing], first
