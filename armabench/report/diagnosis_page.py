"""The tables, charts and page of `diagnose`."""

import dataclasses
from pathlib import Path

import numpy as np

from armabench.analysis.diagnosis import Diagnosis
from armabench.core.files import Output
from armabench.core.series import Array
from armabench.data.real.observed import Observed
from armabench.report.charts.chart import (
    INK,
    PALETTE,
    Axis,
    Chart,
    Mark,
    Panel,
    correlogram,
    short,
    thinned,
    time_axis,
    times_at,
)
from armabench.report.page import Section, chart_sections, render
from armabench.report.pictures import picture
from armabench.store.rows import to_json

MOST_REGRESSORS = 12


def _over_time(series: Observed, values: Array, colour: str, title: str, most: int) -> Panel:
    shown = thinned(values, most)
    return Panel(
        [Mark("line", times_at(series.timeline, shown), values[shown], colour, width=1)],
        time_axis(series.timeline),
        title=title,
    )


def _charts(series: Observed, diagnosis: Diagnosis) -> list[Chart]:
    blue = PALETTE[0]
    parts = [
        _over_time(series, getattr(found, name), blue, f"{found.name}: {name}", 1500)
        for name in ("trend", "season", "remainder")
        for found in diagnosis.decompositions
    ]
    correlograms = [
        correlogram(values, band, blue, f"{name}, {stage.name}")
        for stage in diagnosis.stages
        for name, values, band in stage.correlogram.both()
    ]
    seasons = [
        Panel(
            [Mark("line", np.arange(len(s.profile)), s.profile, blue)],
            Axis("steps into the season", "whole"),
            title=f"period {s.period:g}",
        )
        for s in diagnosis.seasons
        if s.confirmed
    ]
    relations = [
        Panel(
            [Mark("dots", r.x, r.y, blue, width=1.5, opacity=0.35)],
            Axis(short(r.name)),
            Axis("effect on the series"),
        )
        for r in diagnosis.regressors
        if len(r.x)
    ][:MOST_REGRESSORS]
    charts = [
        Chart(
            "series",
            "The series",
            "A drifting level calls for differencing; swings that grow with it, "
            "for transform: log.",
            [_over_time(series, series.values, INK, short(series.name), 6000)],
            height=2.6,
        ),
        Chart(
            "seasons",
            "Seasons",
            "The average shape of each, after the shorter ones are taken out, "
            "from the series' first value on.",
            seasons if len(diagnosis.seasons) > 1 else [],
            min(len(seasons), 2),
            2.0,
        ),
        Chart(
            "regressors",
            "Regressors",
            "The series against each regressor, apart from its own trend and seasons. A slope or a "
            "curve is a relation that a model can use.",
            relations,
            min(len(relations), 2),
            2.4,
        ),
        Chart(
            "decomposition",
            "Decomposition",
            "The classical season is fixed, and STL's may change. "
            "A good split leaves no pattern in the remainder.",
            parts,
            2,
            1.6,
        ),
        Chart(
            "correlograms",
            "Autocorrelation",
            "Bars outside the 95% band are significant. An ACF that stops at lag q suggests "
            "MA(q); a PACF that stops at p, AR(p).",
            correlograms,
            2,
            2.1,
        ),
    ]
    return [chart for chart in charts if chart.panels]


def as_json(diagnosed: list[tuple[Observed, Diagnosis]]) -> str:
    def entry(series: Observed, diagnosis: Diagnosis) -> dict[str, object]:
        numbers = dataclasses.asdict(
            dataclasses.replace(diagnosis, decompositions=[], seasons=[], regressors=[])
        )
        return {"series": series.name, "period": series.period, **numbers} | {
            "decompositions": [parts.name for parts in diagnosis.decompositions],
            "seasons": [
                {"period": s.period, "confirmed": s.confirmed, "strength": s.strength}
                for s in diagnosis.seasons
            ],
            "regressors": [
                {k: v for k, v in vars(r).items() if k not in ("x", "y")}
                for r in diagnosis.regressors
            ],
        }

    return to_json([entry(*pair) for pair in diagnosed])


def write_diagnosis(
    folder: Path, title: str, notes: list[str], diagnosed: list[tuple[Observed, Diagnosis]]
) -> None:
    output, sections, lead = Output(folder), [], []
    for index, (series, diagnosis) in enumerate(diagnosed, 1):
        prefix, suffix = (f"{series.name}: ", f"-{index}") if len(diagnosed) > 1 else ("", "")
        charts, tests = _charts(series, diagnosis), diagnosis.test_tables()
        for chart in charts:
            output.write(f"{chart.name}{suffix}.png", picture(chart))
        reading = "A small KPSS p speaks against stationarity, and a small ADF p for it."
        own = [
            Section("Findings", [*diagnosis.findings[1:], *diagnosis.notes]),
            *chart_sections(*charts),
        ]
        own.append(Section("Tests", [tests[0], reading, *tests[1:]] if tests else []))
        sections += [Section(prefix + part.title, part.parts) for part in own]
        lead.append(prefix + diagnosis.findings[0])
    output.write("diagnosis.json", as_json(diagnosed).encode())
    output.write(
        "report.html", render(title, lead, [*sections, Section("Data", list(notes))]).encode()
    )
