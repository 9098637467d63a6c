"""How a saved forecast did, once the actuals are in."""

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd

from armabench.analysis.ratios import as_shares
from armabench.core.errors import InputError, count, listing
from armabench.core.forecast import Forecast
from armabench.core.formats import TextTable, html_table, number, percent, plain
from armabench.core.series import Series
from armabench.data.real.observed import Loaded, Observed
from armabench.evaluation.metrics import Metric, Trial, metric_table
from armabench.evaluation.scoring import ACTUAL_TOTAL, score

SHOWN = ("mae", "rmse", "mape", "mase", "wape", "bias")
MOST_ROWS = 60


@dataclass(frozen=True)
class Score:
    by_series: pd.DataFrame
    by_step: pd.DataFrame
    sentence: str

    def tables(self) -> list[TextTable]:
        found = []
        for frame in (self.by_series, self.by_step):
            key, cover = frame.columns[0], [name for name in frame if name.startswith("coverage_")]
            names = [name for name in (*SHOWN, *cover) if frame[name].notna().any()]
            table = metric_table([float(name.partition("_")[2]) for name in cover])
            rows = [
                [
                    str(row[key]),
                    str(row["n"]),
                    *(
                        f"{row[n]:.0%}" if n in cover else number(row[n], table[n].digits)
                        for n in names
                    ),
                ]
                for row in frame.head(MOST_ROWS).to_dict("records")
            ]
            found.append(
                TextTable(
                    [key, "n", *(table[name].title for name in names)], rows, total=len(frame)
                )
            )
        return found

    def __repr__(self) -> str:
        return "\n\n".join([*map(plain, self.tables()), self.sentence])

    def _repr_html_(self) -> str:
        tables = "".join(map(html_table, self.tables()))
        return f"<p><strong>{html.escape(self.sentence)}</strong></p>{tables}"


def _positions(series: Observed, times: pd.Series) -> np.ndarray:
    """Return where each forecast's time lies in the series; -1 if it is not there yet."""
    own, zone = series.timeline.times, series.timeline.calendar.zone
    if own is None or (times.dtype.kind == "M") != series.timeline.calendar.dated:
        raise InputError("one file has dates and the other steps; give the data that was forecast")
    if times.dtype.kind == "M" and times.dt.tz is not None:
        from armabench.data.calendars.timeline import zone_of

        times = (times.dt.tz_convert(zone_of(zone)) if zone else times).dt.tz_localize(None)
    wanted = (
        times.to_numpy("M8[us]").view(np.int64)
        if times.dtype.kind == "M"
        else times.to_numpy(np.int64)
    )
    places = own[: len(series.values)].searchsorted(wanted).clip(max=len(series.values) - 1)
    return np.where(own[places] == wanted, places, -1)


def _table(rows: list[dict[str, object]], metrics: list[Metric]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    return as_shares(frame.drop(columns=ACTUAL_TOTAL), metrics, frame[ACTUAL_TOTAL])


def score_saved(saved: pd.DataFrame, actuals: Loaded) -> Score:
    """Score saved forecasts, in the columns that `forecast` writes, against the actuals."""
    levels = [
        float(name[6:])
        for name in saved
        if name.startswith("lower_") and f"upper_{name[6:]}" in saved
    ]
    metrics = [metric for metric in metric_table(levels).values() if not metric.simulated]
    by_name, names = {s.name: s for s in actuals.series if len(s.values)}, [m.name for m in metrics]
    groups = saved.groupby(saved["series"].astype(str), sort=False)
    series_rows, step_rows, absent, naive = [], [], [], []
    for name, rows in groups:
        series = (
            next(iter(by_name.values()))
            if len(by_name) == len(groups) == 1
            else by_name.get(name, by_name.get(name.removeprefix("'")))
        )
        places = np.full(len(rows), -1) if series is None else _positions(series, rows["time"])
        actual = (
            np.where(places >= 0, series.values[places], np.nan)[None]
            if series
            else np.full((1, 1), np.nan)
        )
        if series is None or np.isnan(actual).all():
            absent.append(name)
            continue
        lower, upper = [
            {level: rows[f"{side}_{level:g}"].to_numpy(float)[None] for level in levels}
            for side in ("lower", "upper")
        ]
        origin = max(int(places[places >= 0][0] - (places >= 0).argmax()), 0)
        training = Series(series.values[:origin], series.period)
        found = score(
            Trial(Forecast(rows["forecast"].to_numpy(float)[None], lower, upper), actual, training),
            levels,
            "mae",
        )
        series_rows.append(
            {"series": name, "n": int((~np.isnan(actual)).sum())}
            | {key: found.overall[key] for key in (*names, ACTUAL_TOTAL)}
        )
        step_rows.append(
            pd.DataFrame(found.by_step).assign(step=np.arange(len(rows)) + 1)[~np.isnan(actual[0])]
        )
        if origin >= series.period:
            naive.append(
                (
                    np.abs(np.resize(training.values[-series.period :], len(rows)) - actual[0]),
                    np.abs(rows["forecast"].to_numpy(float) - actual[0]),
                )
            )
    if not series_rows:
        raise InputError(
            f"{actuals.source} has no value yet for any series and time that was forecast"
        )
    steps = pd.concat(step_rows).groupby("step")
    by_step = steps[[*names, ACTUAL_TOTAL]].mean().assign(rmse=np.sqrt(steps["mse"].mean()))
    by_step.insert(0, "n", steps.size())
    whole = pd.concat(step_rows)
    sentence = _sentence(whole, len(series_rows), len(saved), levels)
    seasonal = any(series.period > 1 for series in by_name.values())
    if len(naive) == len(series_rows):
        theirs, ours = np.concatenate(naive, axis=1)
        if (base := np.nansum(theirs)) > 0:
            gain = 1 - np.nansum(ours[~np.isnan(theirs)]) / base
            last = "season" if seasonal else "value"
            done, side = ("worse", "below") if gain > 0 else ("better", "above")
            verdict = f"{done}: the forecast's error is {percent(gain)} {side} that method's"
            verdict = "as well" if abs(gain) < 1e-9 else verdict
            sentence += f" Repeating the last {last} would have done {verdict}."
    if absent:
        sentence += f" No actuals for {listing(absent, 3)}."
    return Score(
        _table(series_rows, metrics),
        _table(by_step.reset_index().to_dict("records"), metrics),
        sentence,
    )


def _sentence(points: pd.DataFrame, series: int, forecasts: int, levels: list[float]) -> str:
    sentence = f"Over {len(points):,} of {count(forecasts, 'forecast')}"
    sentence += f" in {count(series, 'series')}" if series > 1 else ""
    sentence += f", the mean absolute error was {number(points['mae'].mean())}"
    if (total := points[ACTUAL_TOTAL].sum()) > 0:
        bias = points["bias"].sum() / total / 100
        sentence += f" ({percent(points['wape'].sum() / total / 100)} of the actuals), and the "
        sentence += f"total was {percent(bias)} too {'high' if bias > 0 else 'low'}"
    held = [
        f"{cover:.0%} fell inside the {level:g}% interval"
        for level in levels
        if not np.isnan(cover := points[f"coverage_{level:g}"].mean())
    ]
    return f"{sentence}." + (f" Of the outcomes, {' and '.join(held)}." if held else "")
