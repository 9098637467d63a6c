"""The figures and page of `diagnose`."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from armabench.analysis.diagnosis import Diagnosis
from armabench.core.formats import TextTable, number, p_value
from armabench.data.observed import Observed
from armabench.report.figures.fits import correlogram
from armabench.report.figures.style import (
    INK,
    PALETTE,
    Picture,
    drawing,
    finish,
    new_figure,
    text,
    thinned,
    time_axis,
)
from armabench.report.fit_sections import white_noise_table
from armabench.report.output import Output
from armabench.report.page import Section, picture_sections, render
from armabench.store.rows import to_json


def _draw(axes: Any, series: Observed, values: Any, colour: str) -> None:
    shown = thinned(values)
    axes.plot(series.timeline.at(shown), values[shown], color=colour, linewidth=1)
    time_axis(axes, series.timeline.calendar.dated)


def _series_figure(series: Observed) -> Picture:
    figure, (axes,) = new_figure(2.6)
    _draw(axes, series, series.values, INK)
    axes.set_title(text(series.name))
    reading = (
        "A drifting level calls for differencing; swings that grow with it, for transform: log."
    )
    return finish(figure, "series", "The series", reading)


def _decomposition_figure(series: Observed, diagnosis: Diagnosis) -> Picture | None:
    if not diagnosis.decompositions:
        return None
    figure, panels = new_figure(4.6, 3, 2, sharex=True)
    for column, parts in zip(panels.reshape(3, 2).T, diagnosis.decompositions, strict=True):
        for axes, name in zip(column, ("trend", "season", "remainder"), strict=True):
            _draw(axes, series, getattr(parts, name), PALETTE[0])
            axes.set_ylabel(name)
        column[0].set_title(parts.name)
    reading = (
        "The classical season is fixed, and STL's may change. A good split leaves no "
        "pattern in the remainder."
    )
    return finish(figure, "decomposition", "Decomposition", reading)


def _correlogram_figure(diagnosis: Diagnosis) -> Picture | None:
    if not (stages := diagnosis.stages):
        return None
    figure, panels = new_figure(0.3 + 2.0 * len(stages), len(stages), 2, sharey="row")
    for (left, right), stage in zip(panels.reshape(-1, 2), stages, strict=True):
        found = stage.correlogram
        correlogram(left, found.acf, found.acf_band, PALETTE[0])
        correlogram(right, found.pacf, found.pacf_band, PALETTE[0])
        left.set(title=f"ACF, {stage.name}", xlabel="lag")
        right.set(title=f"PACF, {stage.name}", xlabel="lag")
    reading = (
        "Bars outside the 95% band are significant. An ACF that stops at lag q suggests "
        "MA(q); a PACF that stops at p, AR(p)."
    )
    return finish(figure, "correlograms", "Autocorrelation", reading)


def stage_tables(diagnosis: Diagnosis) -> list[TextTable]:
    def bounded(p: float) -> str:
        return "<0.01" if p <= 0.01 else ">0.1" if p >= 0.1 else number(p, 2)

    rows = [
        [s.name, number(s.kpss), bounded(s.kpss_p), number(s.adf), p_value(s.adf_p)]
        for s in diagnosis.stages
    ]
    checks = {
        s.name: vars(s.white_noise) | {"verdict": s.white_noise.verdict}
        for s in diagnosis.stages
        if s.white_noise
    }
    tables = [
        TextTable(["series", "KPSS", "KPSS p", "ADF t", "ADF p"], rows),
        white_noise_table("series", checks),
    ]
    return [table for table in tables if table.rows]


def lag_table(diagnosis: Diagnosis, lags: int = 12) -> TextTable:
    """The first lags of each correlogram, with a star where one is significant."""
    columns = {}
    for stage in diagnosis.stages:
        found = stage.correlogram
        for name, values, band in (
            ("ACF", found.acf, found.acf_band),
            ("PACF", found.pacf, found.pacf_band),
        ):
            marks = np.where(np.abs(values) > band, "*", " ")
            columns[f"{name}, {stage.name}"] = [
                f"{v:.3f}{m}" for v, m in zip(values[:lags], marks, strict=False)
            ]
    rows = [[str(lag), *row] for lag, row in enumerate(zip(*columns.values(), strict=False), 1)]
    return TextTable(["lag", *columns], rows)


def as_json(diagnosed: list[tuple[Observed, Diagnosis]]) -> str:
    def entry(series: Observed, diagnosis: Diagnosis) -> dict[str, Any]:
        numbers = dataclasses.asdict(dataclasses.replace(diagnosis, decompositions=[]))
        names = [parts.name for parts in diagnosis.decompositions]
        return {"series": series.name, "period": series.period, **numbers, "decompositions": names}

    return to_json([entry(*pair) for pair in diagnosed])


def write_diagnosis(
    folder: Path, title: str, notes: list[str], diagnosed: list[tuple[Observed, Diagnosis]]
) -> None:
    output, sections, several = Output(folder), [], len(diagnosed) > 1
    for index, (series, diagnosis) in enumerate(diagnosed, 1):
        with drawing():
            pictures = [
                _series_figure(series),
                _decomposition_figure(series, diagnosis),
                _correlogram_figure(diagnosis),
            ]
        for picture in filter(None, pictures):
            output.write(f"{picture.name}{f'-{index}' * several}.png", picture.png)
        reading = "A small KPSS p speaks against stationarity, and a small ADF p for it."
        tests = stage_tables(diagnosis)
        own = [
            Section("Findings", [*diagnosis.findings[1:], *diagnosis.notes]),
            *picture_sections(*pictures),
        ]
        own.append(Section("Tests", [tests[0], reading, *tests[1:]] if tests else []))
        sections += [Section(f"{series.name}: " * several + part.title, part.parts) for part in own]
    lead = [f"{series.name}: " * several + diagnosis.findings[0] for series, diagnosis in diagnosed]
    output.write("diagnosis.json", as_json(diagnosed).encode())
    output.write(
        "report.html", render(title, lead, [*sections, Section("Data", list(notes))]).encode()
    )
