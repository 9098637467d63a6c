"""A suite run's page: the score and the profile, and then each task."""

from armabench.analysis.suite.leaderboard import (
    ALL,
    BASELINE,
    FLOOR_SOURCE,
    HEADERS,
    TITLES,
    figures,
    in_brief,
    leaderboard,
    points,
    profile,
)
from armabench.analysis.suite.scores import SuiteScores
from armabench.core.formats import TextTable, p_value, setting_text
from armabench.data import DATA
from armabench.models.base import Role
from armabench.report.charts.chart import Looks
from armabench.report.charts.suite import profile_chart, score_chart
from armabench.report.page import Chooser, Folded, Section
from armabench.report.run_page import CLOSING, FEWEST_POINTS, of_cell
from armabench.report.sections.overview import FIGURE_FILES
from armabench.report.sections.subjects import CellView, RunView

MEANING = (
    "Efficiency is 100 times the optimal forecast's expected squared error over the model's, and "
    "CRPS efficiency is the same for the whole distribution. Each is a geometric mean over the "
    "tasks. A star marks this run's models; the others are references that ship with armabench."
)


def _looks(run: RunView, scores: SuiteScores, shown: list[str]) -> Looks:
    """Keep the run's own colours, and give the next ones to the references that are drawn."""
    kinds = {BASELINE: Role.BASELINE, FLOOR_SOURCE: Role.FLOOR}
    roles = {
        e.label: kinds.get(e.source, Role.CONTENDER) for e in scores.entrants if e.label in shown
    }
    return Looks(run.tables.roles | {k: v for k, v in roles.items() if k not in run.tables.roles})


def _differences(scores: SuiteScores) -> Section:
    tests = scores.comparisons[scores.comparisons["tag"] == ALL].to_dict("records")
    rows = [[t["model_a"], t["model_b"], *figures(t), p_value(t["efficiency_p"])] for t in tests]
    reading = (
        "Differences in points, from the same resamples of each task's replicates. p is for the "
        "efficiency, and is not adjusted for the number of pairs."
    )
    table = TextTable(["model", "less", *HEADERS, "p"], rows, 2)
    return Section("Is the difference real?", [table, reading])


def _every_task(scores: SuiteScores, shown: list[str]) -> Section:
    table = scores.by_task.pivot(index="task", columns="model", values="efficiency")
    table = table.reindex(index=scores.tasks, columns=shown)
    rows = [[task, *map(points, values)] for task, *values in table.itertuples()]
    reading = (
        "Each model's own efficiency. Where it is blank or below the baseline's, that one counts."
    )
    return Section("Every task", [TextTable(["task", *shown], rows), reading])


def _of_task(run: RunView, scores: SuiteScores, index: int) -> list[Section]:
    task, cell = scores.tasks[index], run.reader.cells[index]
    spec, scheme, baseline = (
        run.reader.spec(cell.data),
        cell.scheme,
        scores.about["baselines"][task],
    )
    usual = {
        name: field.get_default(call_default_factory=True)
        for name, field in DATA.load(spec["type"]).model_fields.items()
    }
    given = {k: v for k, v in spec.items() if k != "label" and v != usual.get(k)}
    own = scores.by_task[scores.by_task["task"] == task].sort_values("efficiency", ascending=False)
    rows = [[r["model"], r["counts_as_baseline"], *figures(r)] for r in own.to_dict("records")]
    about = (
        f"{setting_text(given).replace(', log: false', '')}, tested on its last {scheme.test} "
        f"points at a horizon of {scheme.horizon}. Its baseline is {baseline}."
    )
    table = TextTable(["model", "counts as the baseline", *HEADERS], rows, 2)
    view = CellView(run, index, FEWEST_POINTS)
    return [Section(task, [about, table]), *(of_cell(view) if len(view.entries) else [])]


def suite_sections(run: RunView, scores: SuiteScores) -> list[Section]:
    rows = run.digest["suite"]
    looks = _looks(run, scores, shown := in_brief(rows))
    tables = (profile(rows, measure) for measure in TITLES)
    views = (_of_task(run, scores, index) for index in range(len(scores.tasks)))
    return [
        Section("Score", [leaderboard(rows), MEANING, *run.digest["caveats"]]),
        Section(
            "Profile",
            [
                profile_chart(scores.by_tag, shown, looks),
                *(Folded(f"Every model's {table.measure} by tag", table) for table in tables),
            ],
        ),
        Section("Beside the references", [score_chart(scores.by_tag, looks), FIGURE_FILES]),
        _differences(scores),
        _every_task(scores, shown),
        Section("Choose a task", [Chooser("task", scores.tasks, views)]),
        *(section for build in CLOSING for section in build(run)),
    ]
