"""Absent dates, and where the series of one file end."""

import numpy as np
import pandas as pd
import pytest

from armabench import InputError
from tests.data.reading import by_name, csv, next_date, noise, read_frame

DAYS = pd.date_range("2023-01-01", periods=90)


def sales():
    """Every day of each item from its first sale, and the export without the zeros."""
    rng, items = np.random.default_rng(1), {}
    for sku, rate, first in (("fast", 5, 0), ("slow", 0.3, 4), ("rare", 0.03, 30)):
        items[sku] = np.append(1, rng.poisson(rate, 89 - first)).tolist()
    rows = [
        (day, sku, units)
        for sku, sold in items.items()
        for day, units in zip(DAYS[-len(sold) :], sold, strict=True)
    ]
    return items, pd.DataFrame(rows, columns=["date", "sku", "units"]).query("units > 0")


def test_counts_that_are_never_zero_get_a_question(read):
    items, export = sales()
    content = export.sort_values("date").to_csv(index=False)
    with pytest.raises(InputError, match="zeros, or unknown\\? Set gaps to zero or missing"):
        read(content)
    assert by_name(read(content, gaps="zero")) == items
    slow = next(s for s in read(content, gaps="missing", align="dates").series if s.name == "slow")
    np.testing.assert_array_equal(slow.values, [units or np.nan for units in items["slow"]])


def test_takings_with_absent_dates_get_a_note():
    export = sales()[1].assign(units=lambda frame: frame["units"] * 2.49)
    assert "if they are zeros, set gaps to zero" in read_frame(export).description()


def test_a_row_for_each_sale_adds_up():
    items, export = sales()
    receipts = export.loc[export.index.repeat(export["units"])].assign(units=1)
    assert by_name(read_frame(receipts, gaps="zero", repeats="sum")) == items


@pytest.mark.parametrize(
    ("frequency", "sold"),
    [
        ("D", [0, 13, 36, 49, 80]),
        ("D", [0, 30, 60, 95, 130, 200, 260, 340]),
        ("W", [0, 3, 5, 9, 12, 20, 23, 30]),
        ("MS", [0, 3, 4, 9, 12, 20, 23, 30]),
    ],
)
def test_rare_sales_keep_their_calendar(read, frequency, sold):
    dates = pd.date_range("2020-01-01", periods=sold[-1] + 1, freq=frequency)
    (series,) = read(csv(date=dates[sold], units=2), gaps="zero").series
    assert series.values.tolist() == [2 * (i in sold) for i in range(len(dates))]


def test_a_mistyped_month_is_not_taken_for_daily_sales(read):
    content = csv(date=pd.date_range("2020", periods=20, freq="MS"), units=2)
    with pytest.raises(InputError, match="off the calendar"):
        read(content.replace("2020-07-01", "2020-06-11"), gaps="zero")


@pytest.mark.parametrize(
    ("lengths", "key", "align", "shared_cut", "read_lengths"),
    [
        ([20, 20, 12], None, "dates", True, [20, 20, 20]),
        ([20, 15, 12], None, "ends", True, [20, 15, 12]),
        ([20, 15, 12], "dates", "dates", True, [20, 20, 20]),
        ([20, 20, 12], "ends", "ends", False, [20, 20, 12]),
    ],
)
def test_series_share_their_end_where_most_reach_it(lengths, key, align, shared_cut, read_lengths):
    parts = [
        pd.DataFrame({"id": name, "date": DAYS[:length], "y": noise(length)})
        for name, length in zip("abc", lengths, strict=True)
    ]
    loaded = read_frame(pd.concat(parts), align=key)
    assert (loaded.align, loaded.shared_cut) == (align, shared_cut)
    assert [len(series.values) for series in loaded.series] == read_lengths
    assert next_date(loaded.series[2]) == str(DAYS[read_lengths[2]].date())
