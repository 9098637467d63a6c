"""A suite's leaderboard and profile as text, from the rows of `suite.csv` alone."""

import math
from collections.abc import Collection, Mapping

from armabench.core.formats import TextTable
from armabench.core.settings import Settings
from armabench.models import ORACLES

ALL = "all"  # the tag of every task
RUN, REFERENCE, BASELINE, FLOOR_SOURCE = "run", "reference", "baseline", "floor"  # a row's source
BEST_REFERENCES = 3
TITLES = {"efficiency": "efficiency", "crps_efficiency": "CRPS efficiency"}  # by measure
HEADERS = [header for title in TITLES.values() for header in (title, "95% interval")]


def points(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.1f}"


def span(row: Settings, measure: str) -> str:
    low, high = (points(row[f"{measure}_{end}"]) for end in ("low", "high"))
    return f"{low} to {high}" if low else ""


def figures(row: Settings) -> list[str]:
    """Return a row's cells under `HEADERS`."""
    return [text for measure in TITLES for text in (points(row[measure]), span(row, measure))]


def leaderboard(rows: list[Settings]) -> TextTable:
    """Return every model's overall efficiencies, with the run's own models marked."""
    overall = [row for row in rows if row["tag"] == ALL]
    lines = [[row["model"], *figures(row)] for row in overall]
    own = {(place, 0) for place, row in enumerate(overall) if row["source"] == RUN}
    return TextTable(["model", *HEADERS], lines, marked=own, marks="This run's models")


def profile(
    rows: list[Settings], measure: str = "efficiency", models: Collection[str] | None = None
) -> TextTable:
    """Return a row for each tag and a column for each model, with the best of each row marked."""
    rows = [row for row in rows if models is None or row["model"] in models]
    tags, labels = (list({row[key]: None for row in rows}) for key in ("tag", "model"))
    at = {(tags.index(row["tag"]), 1 + labels.index(row["model"])): row for row in rows}
    contenders = {
        place: row[measure]
        for place, row in at.items()
        if row["source"] != FLOOR_SOURCE and row["model"] not in ORACLES
    }
    best = {
        max((p for p in contenders if p[0] == i), key=contenders.__getitem__)
        for i in range(len(tags))
    }
    lines = [
        [tag, *(points(at.get((i, j), {}).get(measure)) for j in range(1, len(labels) + 1))]
        for i, tag in enumerate(tags)
    ]
    intervals = {place: f"[{span(row, measure).replace(' to', ',')}]" for place, row in at.items()}
    return TextTable(["tag", *labels], lines, 1, best, measure=TITLES[measure], intervals=intervals)


def in_brief(rows: list[Settings]) -> list[str]:
    """Return the run's own models, the best few references, the baseline and the floor."""
    sources = {row["model"]: row["source"] for row in rows}
    behind = [model for model, source in sources.items() if source == REFERENCE][BEST_REFERENCES:]
    return [model for model in sources if model not in behind]


def side_by_side(runs: Mapping[str, list[Settings]]) -> list[Settings]:
    """Return several runs' own rows, each model named with its run."""
    return [
        row | {"model": f"{label}: {row['model']}", "source": ""}
        for label, rows in runs.items()
        for row in rows
        if row["source"] == RUN
    ]
