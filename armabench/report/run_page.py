"""What a run's page shows, and in which order."""

from collections.abc import Callable

from armabench.report.page import Chooser, Section
from armabench.report.sections import behaviour, explorer, fitting, overview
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
    fitting.fitted_models,
    fitting.tuning,
    fitting.residuals,
)
CLOSING = (overview.failures, overview.repeating)
MOST_CELLS, POINTS_IN_ALL, MOST_POINTS = 100, 20_000, 6000


def _of_cell(view: CellView) -> list[Section]:
    return [section for build in OF_EACH_CELL for section in build(view)]


def run_sections(run: RunView) -> tuple[list[Section], list[Section]]:
    """Return the page's sections; and those of its first cell, whose charts are also saved as
    pictures.
    """
    finished = run.tables.scored["cell"].unique().tolist()
    points = min(max(POINTS_IN_ALL // max(len(finished), 1), 300), MOST_POINTS)
    views = [CellView(run, index, points) for index in finished[:MOST_CELLS]]
    first = middle = _of_cell(views[0]) if views else []
    if len(run.reader.cells) > 1 and views:
        each = (first if view is views[0] else _of_cell(view) for view in views)
        remark = (
            [f"The first {MOST_CELLS} of {len(finished):,} cells; run any other with --set."]
            if finished[MOST_CELLS:]
            else []
        )
        middle = [
            Section(
                "Choose a cell",
                [*remark, Chooser("cell", [view.cell.label for view in views], each)],
            )
        ]
    opening, closing = (
        [section for build in builders for section in build(run)] for builders in (OPENING, CLOSING)
    )
    return [*opening, *middle, *closing], first
