"""Each holiday must land in the step that holds it, checked against the package's own days."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

import armabench
from armabench import InputError
from armabench.api.report import report_run
from armabench.data.calendars.holidays import Holidays
from tests.data.reading import noise, read_frame
from tests.fixtures.running import run, without_workers

DAY = pd.Timedelta(days=1)
FISCAL = pd.Timestamp("2021-01-02") + pd.to_timedelta(np.cumsum([0, *[4, 4, 5] * 8]) * 7, "D")


def frame(dates, y=None):
    return pd.DataFrame({"date": dates, "y": noise(len(dates)) if y is None else y})


def between(firsts, lasts, code="AT"):
    days = pd.DatetimeIndex(list(holidays.country_holidays(code, years=range(2015, 2027))))
    return np.array(
        [
            ((first <= days) & (days <= last)).sum()
            for first, last in zip(firsts, lasts, strict=True)
        ]
    )


def counted(dates, **keys):
    return read_frame(frame(dates), holidays="AT", **keys).series[0].known["holidays"]


@pytest.mark.parametrize("freq", ["MS", "ME", "BME", "BMS", "WOM-3FRI", "QS", "QE", "BQE", "YE"])
def test_a_date_in_a_month_or_quarter_counts_that_ones_holidays(freq):
    dates = pd.date_range("2016-01-01", "2024-12-31", freq=freq)
    spans = dates.to_period("Q" if "Q" in freq else "Y" if "Y" in freq else "M")
    np.testing.assert_array_equal(counted(dates), between(spans.start_time, spans.end_time))


@pytest.mark.parametrize(
    "dates",
    [FISCAL, *(pd.date_range("2021-01-03", periods=150, freq=f) for f in ("2D", "3D", "W", "14D"))],
    ids=len,
)
def test_dated_by_says_which_end_of_its_step_a_date_names(dates):
    np.testing.assert_array_equal(
        counted(dates, dated_by="start")[:-1], between(dates[:-1], dates[1:] - DAY)
    )
    np.testing.assert_array_equal(
        counted(dates, dated_by="end")[1:], between(dates[:-1] + DAY, dates[1:])
    )


def test_fiscal_months_are_dated_by_their_ends_unless_told():
    np.testing.assert_array_equal(counted(FISCAL), counted(FISCAL, dated_by="end"))


def test_days_and_hours_are_flagged_and_run_on():
    (series,) = read_frame(
        frame(pd.date_range("2023-12-23", periods=4, freq="12h")), holidays="de"
    ).series
    assert series.known["holidays"].tolist() == [0, 0, 0, 0]
    assert series.with_holidays(Holidays("DE"), 5).known["holidays"][4:].tolist() == [1, 1, 1, 1, 0]


def test_a_sunday_is_no_holiday():
    days = pd.date_range("2023-01-01", "2023-12-31")
    assert 10 < read_frame(frame(days), holidays="SE").series[0].known["holidays"].sum() < 20


def test_years_without_holidays_and_a_missing_region_are_named():
    said = read_frame(
        frame(pd.date_range("1850-01-01", periods=40, freq="MS")), holidays="DE"
    ).description()
    assert "has none for DE in 1850 to 1853" in said
    said = read_frame(frame(pd.date_range("2020-01-01", periods=40)), holidays="GB").description()
    assert "Easter Monday" in said
    assert "such as GB-ENG" in said
    assert (
        "lacks"
        not in read_frame(
            frame(pd.date_range("2020-01-01", periods=40)), holidays="GB-ENG"
        ).description()
    )


def test_holidays_need_dates():
    with pytest.raises(InputError, match="holidays need dates"):
        read_frame(pd.DataFrame({"y": [1, 2, 3]}), holidays="US")


def assert_forecast(monkeypatch, dates, truth, horizon, code, **keys):
    without_workers(monkeypatch)
    past = frame(dates, truth + noise(len(dates)) - 100)[:-horizon]
    found = armabench.forecast(past, horizon, holidays=code, model="fast_arima", **keys)
    assert np.ptp(truth[-horizon:]) > 20
    np.testing.assert_allclose(found["forecast"], truth[-horizon:], atol=4)
    return " ".join(found.attrs["notes"])


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("freq", ["W-SUN", "W-WED", "3D"])
def test_the_data_shows_which_end_a_date_names(monkeypatch, freq, side):
    dates = pd.date_range(end="2024-05-12", periods=95, freq=freq)
    length = dates[1] - dates[0] - DAY
    count = between(dates, dates + length) if side == "start" else between(dates - length, dates)
    said = assert_forecast(monkeypatch, dates, 300 - 40 * count, 8, "AT")
    assert ("took dated_by as end" in said) == (side == "end")


def test_one_holiday_can_go_against_the_others(monkeypatch):
    dates = pd.date_range("2021-01-01", "2024-05-21")
    whit_monday = dates.isin([pd.Timestamp(easter(year)) + 50 * DAY for year in range(2021, 2025)])
    said = assert_forecast(
        monkeypatch, dates, 300 - 40 * between(dates, dates) + 100 * whit_monday, 25, "AT"
    )
    assert "an effect of their own: " in said


def test_easters_month_goes_by_its_sunday(monkeypatch):
    dates = pd.date_range("2010-01-01", "2024-05-01", freq="MS")
    has_easter = np.array([easter(date.year).month == date.month for date in dates])
    assert_forecast(monkeypatch, dates, 300 + 50 * has_easter, 5, "NL")


def test_a_panel_shares_one_choice_and_a_run_keeps_it(monkeypatch, tmp_path):
    without_workers(monkeypatch)
    dates = pd.date_range(end="2024-06-02", periods=100, freq="W")
    truth = 300 - 40 * between(dates - 6 * DAY, dates)
    panel = pd.concat(
        frame(dates, truth + noise(100, k) - 100).assign(id=f"s{k}") for k in range(4)
    )
    models = {"pooled": {"type": "boosting", "pooled": True}, "fast_arima": {}}
    config = {
        "data": {"frame": panel, "holidays": "AT"},
        "models": models,
        "evaluation": {"test": 12},
    }
    results = run(config, tmp_path)
    errors = results.summary.set_index("model")["rmse"]
    assert errors["fast_arima"] < 2
    assert errors["pooled"] < 10
    report_run(results.folder)
    assert "What each regressor contributes" in (results.folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("first", "months"), [("2021-03-01", 3), ("2021-04-01", 3), ("2021-02-01", 1)]
)
def test_a_first_of_the_month_can_end_its_step(first, months):
    dates = pd.date_range(first, periods=12, freq=f"{months}MS")
    spans = pd.period_range("2021-01", periods=12, freq="Q" if months == 3 else "M")
    np.testing.assert_array_equal(
        counted(dates, dated_by="end"), between(spans.start_time, spans.end_time)
    )
