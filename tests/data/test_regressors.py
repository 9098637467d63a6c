import numpy as np
import pandas as pd
import pytest

import armabench
from armabench import InputError
from tests.data.reading import csv, noise, read_frame

NAN = np.nan
DAYS = pd.date_range("2023-12-20", periods=6)
PAST = csv(date=DAYS[:4], y=[5, 6, 7, 9], price=[1, 2, 3, 4], sky=[*"abab"])
KEYS = {"value": "y", "known": ["price", "sky"]}


def same(columns, expected):
    np.testing.assert_equal(columns, {name: np.array(x, float) for name, x in expected.items()})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1.5,,2,2,3,", {"x": [1.5, NAN, 2, 2, 3, NAN]}),
        ("7,7,7,7,7,7", {"x": [7] * 6}),
        ("TRUE,false,NA,yes,no,", {"x": [1, 0, NAN, 1, 0, NAN]}),
        (",sale,,,sale,", {"x": [0, 1, 0, 0, 1, 0]}),
        (",1,,,1,", {"x": [0, 1, 0, 0, 1, 0]}),
        ("a,,B,b.,a,", {"x=a": [1, 0, 0, 0, 1, 0], "x=B": [0, 0, 1, 1, 0, 0]}),
        ("a,a,b,b,a,", {"x=a": [1, 1, 0, 0, 1, NAN], "x=b": [0, 0, 1, 1, 0, NAN]}),
        ("0,0,a,0,0,a", {"x=0": [1, 1, 0, 1, 1, 0], "x=a": [0, 0, 1, 0, 0, 1]}),
    ],
)
def test_a_known_column_runs_on_over_the_blank_rows(read, cells, expected):
    content = csv(date=DAYS, y=[5, 6, 7, 9, NAN, NAN], x=cells.split(","))
    (series,) = read(content, known="x").series
    assert series.values.tolist() == [5, 6, 7, 9]
    same(series.known, expected)


def test_a_past_column_stops_with_the_values(read):
    (series,) = read(csv(date=DAYS, y=[5, 6, 7, 9, NAN, NAN], x=range(6)), past="x").series
    same(series.past, {"x": [0, 1, 2, 3]})


def test_a_frame_s_categories_and_rare_events_are_labels():
    frame = pd.DataFrame({"y": noise(300), "shelf": pd.Categorical([1, 2] * 150)})
    frame["event"] = [None] * 299 + ["fair"]
    (series,) = read_frame(frame, known=["shelf", "event"]).series
    sums = {name: column.sum() for name, column in series.known.items()}
    assert sums == {"shelf=1": 150, "shelf=2": 150, "event": 1}


@pytest.mark.parametrize(
    "future",
    [
        csv(date=DAYS[2:], sky=[*"bbba"], price=[0, 0, 5.5, 6]),
        "Date;Price;Sky\n24.12.2023;5,5;b\n25.12.2023;6;a\n",
        pd.DataFrame({"price": [5.5, 6], "sky": [*"ba"]}, DAYS[4:]),
    ],
    ids=["overlapping", "spelt otherwise", "frame"],
)
def test_future_values_follow_the_last_value(read, future):
    (series,) = read(PAST, future=future, **KEYS).series
    assert series.values.tolist() == [5, 6, 7, 9]
    same(
        series.known,
        {"price": [1, 2, 3, 4, 5.5, 6], "sky=a": [1, 0, 1, 0, 0, 1], "sky=b": [0, 1, 0, 1, 1, 0]},
    )


def test_future_values_replace_blank_rows_while_repeats_are_merged(read):
    content = csv(date=DAYS[[0, 0, 1, 2, 3]], y=[1, 2, 3, 4, NAN], price=[2, 4, 5, 6, 100])
    future = csv(date=DAYS[3:4], price=[8])
    (series,) = read(content, future=future, known="price", repeats="sum").series
    same(series.known, {"price": [3, 5, 6, 8]})


@pytest.mark.parametrize(
    ("future", "expected"),
    [({"price": [8]}, [[8], [8]]), ({"shop": ["b"], "price": [8]}, [[], [8]])],
)
def test_future_values_without_ids_hold_for_every_series(read, future, expected):
    content = csv(shop=[*"aaabbb"], date=np.tile(DAYS[:3], 2), y=noise(6), price=noise(6, 1))
    loaded = read(content, future=csv(date=DAYS[3:4], **future), known="price")
    assert [series.known["price"][3:].tolist() for series in loaded.series] == expected


@pytest.mark.parametrize(
    ("future", "message"),
    [
        (csv(date=DAYS[4:], price=[1, 2]), r"future\.csv: known: there is no column sky"),
        (csv(date=DAYS[4:], price=[1, "tbd"], sky="a"), r'future\.csv:3: "tbd" is not a usable'),
        (csv(date=DAYS[[4, 4]], price=[1, 2], sky="a"), "future values repeat a date"),
    ],
)
def test_a_fault_in_the_future_values_is_named(read, future, message):
    with pytest.raises(InputError, match=message):
        read(PAST, future=future, **KEYS)


def test_a_missing_future_value_names_its_column_and_first_date():
    frame = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=42), "price": noise(42, 1)})
    frame["y"] = [*noise(40), NAN, NAN]
    with pytest.raises(InputError, match=r"price .* 2023-02-12"):
        armabench.forecast(frame, horizon=4, known="price", model="fast_arima")


def test_a_known_column_that_copies_the_target_gets_a_warning(read):
    y = noise(40)
    content = csv(date=pd.date_range("2023", periods=40), y=y, takings=2 * y, heat=y + noise(40, 1))
    (warning,) = read(content, known=["takings", "heat"]).account.warnings
    assert warning.startswith("takings all but equals the target")


def test_regressors_do_not_give_away_the_dates_without_sales(read):
    content = csv(
        date=DAYS[[0, 1, 3, 5]],
        y=[5, 6, 7, 9],
        price=[1, 2, 3, 4],
        sky=[*"abaa"],
        promo=[0, 0, 1, 0],
    )
    (series,) = read(content, known=["price", "sky", "promo"], gaps="zero").series
    expected = {"price": [1, 2, 2, 3, 3, 4], "promo": [0, 0, 0, 1, 0, 0]}
    same(series.known, expected | {"sky=a": [1, 0, 1, 1, 1, 1], "sky=b": [0, 1, 0, 0, 0, 0]})


def test_a_column_has_one_role(read):
    with pytest.raises(InputError, match="y is given as both value and known"):
        read(PAST, value="y", known="y")
