"""Which columns get which role, and that no row is lost."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armabench import InputError
from tests.data.reading import by_name, csv, next_date, noise, read_file

DAYS = pd.date_range("2023-01-01", periods=20)
Y = noise(20)
WORDS = [
    "Total", "promo", "price_index", "date", "value", "id", "year", "month", "week", "hours", "day",
    "NA", "null", "Source: us", "sum", "Q1", "Jan", "2020", "007", "a, b", 'say "hi"', "ü", "V1", "#",
]  # fmt: skip


@st.composite
def tables(draw):
    """Any names and labels, in any order of columns and rows; the keys; and the series in it."""
    word = st.sampled_from(WORDS)
    time, value, id_, note = draw(st.lists(word, min_size=4, max_size=4, unique=True))
    labels = draw(st.lists(word, min_size=1, max_size=3, unique=True))
    length, frequency = draw(st.integers(4, 9)), draw(st.sampled_from(["D", "MS", "W"]))
    dates = pd.date_range("2021-03-01", periods=length, freq=frequency).strftime("%Y-%m-%d")
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    values = rng.integers(0, draw(st.sampled_from([3, 30, 3000])), (len(labels), length))
    frame = pd.DataFrame(
        {time: np.tile(dates, len(labels)), value: values.ravel(), id_: np.repeat(labels, length)}
    )
    frame[note] = rng.choice(["", note, draw(word)], len(frame))
    frame = frame[draw(st.permutations(list(frame)))]
    if draw(st.booleans()):
        frame = frame.sample(frac=1, random_state=0)
    keys = {"time": time, "value": value, "id": id_}
    return frame, keys, dict(zip(labels, values.tolist(), strict=True))


def rows_counted(loaded):
    return loaded.account.rows_used + loaded.account.passed_over.total()


@settings(max_examples=50)
@given(tables(), st.sampled_from(["", "A title\n"]), st.sampled_from(["", "Source: made up\n"]))
def test_with_keys_any_table_comes_back_whole(tmp_path_factory, table, title, note):
    (frame, keys, expected), path = table, tmp_path_factory.getbasetemp() / "keyed.csv"
    path.write_text(title + frame.to_csv(index=False) + note, "utf-8")
    loaded = read_file(path, **keys)
    assert by_name(loaded) == expected
    assert loaded.account.rows_used == len(frame)
    assert rows_counted(loaded) == len(frame) + bool(title) + bool(note)


@settings(max_examples=70)
@given(tables())
def test_without_keys_any_table_comes_back_whole_or_is_refused(tmp_path_factory, table):
    (frame, _, expected), path = table, tmp_path_factory.getbasetemp() / "bare.csv"
    frame.to_csv(path, index=False)
    try:
        loaded = read_file(path)
    except InputError as error:
        assert "bare.csv" in str(error)
    else:
        assert sorted(by_name(loaded).values()) == sorted(expected.values())
        assert loaded.account.rows_used == rows_counted(loaded) == len(frame)


def test_labels_that_look_like_a_header_or_a_total_are_data(read):
    flags = ["", "promo"] * 20
    content = csv(kind=np.repeat(["Exports", "Total"], 20), date=np.tile(DAYS, 2), y=[*Y, *Y], promo=flags)  # fmt: skip
    loaded = read(content)
    assert by_name(loaded) == {"Exports": Y.tolist(), "Total": Y.tolist()}
    assert "(time: date; value: y; id: kind)" in loaded.description()
    assert "not used: promo (known or past would use them)" in loaded.description()


def test_the_read_line_counts_what_was_passed_over(read):
    content = (
        "sales\nmonth,sales\n2020-01,1\n\n2020-02,2\nmonth,sales\n2020-03,4\n2020-04,8\nTotal,15\n"
    )
    loaded = read(content, value="sales", start="2020-02")
    assert by_name(loaded) == {"sales": [2, 4, 8]}
    for clause in ("line above the table", "repeated header", "empty line", "row outside start"):
        assert f"1 {clause}" in loaded.description()
    assert rows_counted(loaded) == content.count("\n") - 1


@pytest.mark.parametrize("name", ["price_index", "lead_time", "store", "year", "Total"])
def test_a_name_never_removes_a_column_from_the_candidates(read, name):
    with pytest.raises(InputError, match=f"several columns hold values: {name}, other"):
        read(csv(date=DAYS, **{name: Y}, other=Y[::-1]))


def test_the_only_numbers_are_the_values_whatever_their_name(read):
    hours = [8, 3, 5, 7] * 5
    assert by_name(read(csv(year=np.arange(2000, 2020), months=hours))) == {"months": hours}
    rota = csv(date=np.tile(DAYS[:10], 2), who=np.repeat(["a", "b"], 10), hours=hours)
    assert by_name(read(rota)) == {"a": hours[:10], "b": hours[10:]}


def test_a_duration_beside_distinct_dates_is_no_time_of_day(read):
    (series,) = read(csv(date=DAYS, slept=[f"{5 + i % 4}:30" for i in range(20)], y=Y)).series
    assert next_date(series) == "2023-01-21"


def test_a_label_is_an_id_only_if_it_makes_regular_series(read):
    hours = pd.date_range("2023-10-27", periods=97, freq="h", tz="Europe/Berlin").tz_localize(None)
    content = csv(time=hours, y=noise(97), sky=(["rain", "sun", "fog"] * 33)[:97])
    with pytest.raises(InputError, match=r":53: .*timezone"):
        read(content)
    assert [len(series.values) for series in read(content, repeats="mean").series] == [96]


def test_series_on_different_calendars_keep_their_own(read):
    dates = pd.date_range("2021-06-01", periods=20, freq="MS").append(DAYS)
    loaded = read(csv(id=np.repeat(["m", "d"], 20), date=dates, y=[*Y, *Y]), align="ends")
    assert [(len(s.values), s.period) for s in loaded.series] == [(20, 12), (20, 7)]


def test_a_key_ends_the_guess(read):
    content = csv(
        shipped=DAYS + pd.Timedelta(days=3), date=DAYS, item=np.repeat(["a", "b"], 10), y=Y
    )
    assert len(read(content).series) == 2
    (series,) = read(content, time="shipped", id=[]).series
    assert (series.values.tolist(), next_date(series)) == (Y.tolist(), "2023-01-24")


@pytest.mark.parametrize(
    ("values", "kept"), [([1, 2, 3, 4, 10], 4), ([1, 2, 3, 4, 11], 5), ([0, 0, 0, 0, 0], 5)]
)
def test_without_dates_a_last_row_is_a_total_only_if_it_adds_up(read, values, kept):
    assert by_name(read(csv(name=[*"abcd", "Total"], y=values))) == {"y": values[:kept]}


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("V1,V2,V3,V4,V5,V6,V7,V8", "H1", "H2"),
        ("item,d_1,d_2,d_3,d_4,d_5,d_6,d_7", "FOODS_1", "FOODS_2"),
        ("id,1,2,3,4,5,6,7", "007", "12"),
    ],
)
def test_a_series_to_a_row_under_numbered_columns(read, header, first, second):
    loaded = read(f"{header}\n{first},5,0,7,1,2,3,4\n{second},9,8,7,6,,,\n")
    assert by_name(loaded) == {first: [5, 0, 7, 1, 2, 3, 4], second: [9, 8, 7, 6]}
    assert (loaded.align, next_date(loaded.series[0])) == ("ends", "8")
