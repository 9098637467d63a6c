"""A suite run's efficiencies: of every model overall, and of a few by tag."""

import numpy as np
import pandas as pd

from armabench.analysis.suite.leaderboard import ALL, RUN, TITLES, points
from armabench.report.charts.chart import FAINT, Axis, Chart, Looks, Mark, Panel, short


def _dots(
    rows: pd.DataFrame, measure: str, y: np.ndarray, colour: str, label: str, *, texts: bool
) -> list[Mark]:
    low, high, values = (rows[measure + end] for end in ("_low", "_high", ""))
    shown = [points(value) for value in values] if texts else ()
    return [
        Mark("spans", low, y, colour, label, y, high, width=2, opacity=0.5),
        Mark("dots", values, y, colour, label, width=2.6, texts=shown),
    ]


def _axis(rows: pd.DataFrame, measure: str) -> Axis:
    low, high = rows[f"{measure}_low"].min(), max(rows[f"{measure}_high"].max(), 100)
    return Axis(TITLES[measure], limits=(low - 0.06 * (high - low), high + 0.03 * (high - low)))


def _names(labels: list[str], above: float) -> Axis:
    ticks = [(-place, short(label, 28)) for place, label in enumerate(labels)]
    return Axis(limits=(0.5 - len(labels), above), ticks=ticks)


def score_chart(scores: pd.DataFrame, looks: Looks) -> Chart:
    rows = scores[scores["tag"] == ALL].reset_index(drop=True)
    colours = [
        looks[m].colour if s == RUN else FAINT for m, s in rows[["model", "source"]].to_numpy()
    ]
    y, panels = _names(list(rows["model"]), 0.9), []
    for measure in TITLES:
        marks = [
            mark
            for place, (model, colour) in enumerate(zip(rows["model"], colours, strict=True))
            for mark in _dots(
                rows.iloc[[place]], measure, np.array([-place]), colour, model, texts=True
            )
        ]
        panels.append(Panel(marks, _axis(rows, measure), y))
    reading = "100 is the optimum. This run's models are in colour. Bars are 95% intervals."
    height = 1.0 + 0.3 * len(rows)
    return Chart(
        "suite-score",
        "Overall",
        reading,
        panels,
        2,
        height,
        legend=False,
        shared_y=True,
        exact=True,
    )


def profile_chart(scores: pd.DataFrame, models: list[str], looks: Looks) -> Chart:
    rows, tags = scores[scores["model"].isin(models)], list(scores["tag"].unique())
    y, panels = _names(tags, 0.5), []
    for measure in TITLES:
        marks = []
        for place, model in enumerate(models):
            own = rows[rows["model"] == model]
            at = -own["tag"].map(tags.index).to_numpy() - 0.7 * ((place + 0.5) / len(models) - 0.5)
            marks += _dots(own, measure, at, looks[model].colour, model, texts=False)
        panels.append(Panel(marks, _axis(rows, measure), y))
    reading = (
        "The geometric mean over the tasks of each tag, with 95% intervals. The floor, the best "
        "that can be learnt from the series, is drawn where it is known for all of them."
    )
    height = 1.2 + len(tags) * max(0.08 * len(models), 0.3)
    return Chart("suite-profile", "Profile", reading, panels, 2, height, shared_y=True, exact=True)
