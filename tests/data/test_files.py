import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armabench import InputError
from armabench.core import limits
from tests.data.reading import next_date, read_file
from tests.helpers import monthly_csv

NAN = np.nan


@pytest.mark.parametrize(
    "content",
    [
        "date,value\n2019-10-01,1200.5\n2019-11-01,7\n2019-12-01,-3\n2020-01-01,4",
        "date,value\n2020-01-01,4\n2019-12-01,-3\n2019-11-01,7\n2019-10-01,1200.5\n",
        "Monat;Größe\r\n01.10.2019;1.200,5\r\n01.11.2019;7\r\n01.12.2019;-3\r\n01.01.2020;4\r\n;\r\n".encode("cp1252"),
        "date\tvalue\n2019-10\t1200.5\n2019-11\t7\n2019-12\t-3\n2020-01\t4\n".encode("utf-16"),
        '\ufeffSales, net\n\nAs of,2024-05-06\n\nMonth,Sales\nOct 2019,"$1,200.50"\nNov 2019,7\n\nDec 2019,(3)\nJan 2020,4\nTotal,1208.5\nSource: us, mostly\n',
        "Price,Close\nTicker,ABC\nDate,\n10/1/2019,1200.5\n11/1/2019,7\n12/1/2019,-3\n1/1/2020,4\n",
        "2019M10|1200.5\n2019M11|7\n2019M12|-3\n2020M01|4\n",
        ",year,month,y\n0,2019,10,1200.5\n1,2019,11,7\n2,2019,12,-3\n3,2020,1,4\n",
        "  2019  10  1200.5\n  2019  11     7.0\n  2019  12    -3.0\n  2020   1     4.0\n",
        "date;y\n2019-10;1 200,5\n2019-11;7\n2019-12;-3\n2020-01;4\n",
        "period,y\n201910,1200.5\n201911,7\n201912,\u22123\n202001,4e0\n",
        "name,2019-10,2019-11,2019-12,2020-01\nonly,1200.5,7,-3,4\n",
        "date,y\n1 Oktober 2019,1200.5\n1 November 2019,7\ndate,y\n2019-12-01,-3\nJan-20,4\n",
    ],
)  # fmt: skip
def test_ordinary_forms_read_as_the_clean_file_does(read, content):
    (series,) = read(content).series
    np.testing.assert_array_equal(series.values, [1200.5, 7, -3, 4])
    assert (series.period, next_date(series)) == (12, "2020-02-01")


@given(
    st.sampled_from([("MS", 12), ("ME", 12), ("QS", 4), ("YS", 1), ("W-TUE", 52), ("D", 7), ("B", 5)]),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d"]),
    st.dates(pd.Timestamp("1890-01-01").date(), pd.Timestamp("2020-01-01").date()),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)  # fmt: skip
def test_any_calendar_in_any_spelling_gives_its_period_and_next_date(
    tmp_path_factory, calendar, spelling, start, marks
):
    dates, values = pd.date_range(start, periods=41, freq=calendar[0]), np.arange(40) / 4
    path = tmp_path_factory.mktemp("spelling") / "data.csv"
    frame = pd.DataFrame({"date": dates[:40].strftime(spelling), "y": values})
    frame.to_csv(path, sep=marks[0], decimal=marks[1], index=False)
    (series,) = read_file(path).series
    np.testing.assert_array_equal(series.values, values)
    assert (series.period, next_date(series)) == (calendar[1], str(dates[40].date()))


@pytest.mark.parametrize(
    ("times", "values", "period", "following"),
    [
        ("1885 1886 1888 1889", [1, 2, NAN, 3, 4], 1, "1890-01-01"),
        ("2020-Q3 2020-Q4 2021-Q1 2021-Q2", [1, 2, 3, 4], 4, "2021-07-01"),
        ("2020-01 2020-02 2020-04 2020-05", [1, 2, NAN, 3, 4], 12, "2020-06-01"),
        ("2022-04-13 2022-04-14 2022-04-21 2022-04-22", [1, 2, 3, 4], 1, "2022-04-25"),
        ("2022-03-25T00:00+01:00 2022-03-26T00:00+01:00 2022-03-27T00:00+01:00 2022-03-28T00:00+02:00", [1, 2, 3, 4], 7, "2022-03-29"),
        ("2022-03-27T00:00+01:00 2022-03-27T01:00+01:00 2022-03-27T03:00+02:00 2022-03-27T04:00+02:00", [1, 2, 3, 4], 24, "2022-03-27 05:00:00+02:00"),
        ("5 6 7 9", [1, 2, 3, NAN, 4], 1, "10"),
    ],
)  # fmt: skip
def test_a_missing_date_is_a_gap_and_a_holiday_is_not(read, times, values, period, following):
    rows = "".join(f"{time},{value}\n" for value, time in enumerate(times.split(), 1))
    (series,) = read(f"time,y\n{rows}").series
    np.testing.assert_array_equal(series.values, values)
    assert (series.period, next_date(series)) == (period, following)


def test_words_for_no_value_are_gaps_and_a_blank_last_row_is_the_future(read):
    rows = [f"{2000 + i},{v}" for i, v in enumerate([".", 1, "null", ":", "<1", 2, ""])]
    (series,) = read("\n".join(["year,y", *rows]), missing="<1").series
    np.testing.assert_array_equal(series.values, [1, NAN, NAN, NAN, 2])
    assert next_date(series) == "2006-01-01"


def test_one_column_needs_no_header_or_dates(read):
    np.testing.assert_array_equal(
        read("1999\n2000.5\nNA\n7\n").series[0].values, [1999, 2000.5, NAN, 7]
    )


def test_many_series_by_id_by_column_and_across_the_header_agree(read):
    long = read("id,year,y\nNA,2000,1\n007,2000,4\nNA,2001,2\n007,2001,5\nNA,2002,3\n007,2002,6\n")
    columns = read("year,NA,007\n2000,1,4\n2001,2,5\n2002,3,6\n", value=["NA", "007"])
    across = read(
        '"Source","Made up"\n\n"Name","Unit","2000","2001","2002",\nNA,kg,1,2,3,\n007,kg,4,5,6,\n'
    )
    for loaded in (long, columns, across):
        assert {s.name: s.values.tolist() for s in loaded.series} == {
            "NA": [1, 2, 3],
            "007": [4, 5, 6],
        }


@pytest.mark.parametrize(
    ("content", "message", "cure", "expected"),
    [
        ("d,y\n01/01/2020,1\n01/02/2020,2\n01/03/2020,3\n", ":3: .*two calendars.*date_format", {"date_format": "%d/%m/%Y"}, [1, 2, 3]),
        ("d,y\n1-01,1\n1-02,2\n1-03,3\n", ":2: .*two calendars.*date_format", {"date_format": "%y-%m"}, [1, 2, 3]),
        ("year;y\n2000;1.234\n2001;987\n", ":2: .*decimal", {"decimal": ","}, [1234, 987]),
        ("year,y\n2000,1\n2001,2\n2001,3\n", ":4: .*line 3.*repeats", {"repeats": "sum"}, [1, 5]),
        ("year,y\n2000,1\n2001,3.4 p\n2002,2\n", ':3: "3.4 p".*missing', {"missing": "3.4 p"}, [1, NAN, 2]),
        ("year,Open,Close\n2000,1,2\n2001,3,4\n", "Open, Close.*value", {"value": "close"}, [2, 4]),
        ("d,y\n2020-01-01,1\n2020-01-02,2\n2020-01-03,3\n2090-01-04,4\n", ":5: .*gaps: close", {"end": "2020"}, [1, 2, 3]),
    ],
)  # fmt: skip
def test_an_ambiguous_file_names_its_line_and_the_key_that_settles_it(
    read, content, message, cure, expected
):
    with pytest.raises(InputError, match=message):
        read(content)
    np.testing.assert_array_equal(read(content, **cure).series[0].values, expected)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        ("date,value\n", "a.csv", "no row holds a number"),
        (
            "d,y\n2021-01-01,1\n2021-02-30,2\n2021-03-01,3\n",
            "a.csv",
            ":3: 2021-02-30 is not a date",
        ),
        (
            "d,y\nsoon,1\n2021-02-01,2\n2021-03-01,3\n2021-04-01,3\n",
            "a.csv",
            ":2: soon is not a date",
        ),
        ("d,y\n2021-01-01,1\n2021-02-01,2,500\n2021-03-01,3\n", "a.csv", ":3: .*more cells"),
        ("d,y\n2021-01-01,1\n2021-02-01,inf\n2021-03-01,3\n", "a.csv", ":3: .*not a usable number"),
        (
            "d,y\n2021-01-01,1\n2021-02-01,12 5\n2021-03-01,3\n",
            "a.csv",
            ":3: .*not a usable number",
        ),
        ("d,y\n2021-01,1,7\n2021-02,2,7\n2021-03,3,7\n", "a.csv", ":1: .*2 names for 3 columns"),
        ('d,y\n2021-01-01,1\n"2021-02-01,2\n', "a.csv", "quotation mark"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x81", "a.csv", "not text"),
        (b"not a zip", "a.xlsx", "cannot be read"),
        (b"not parquet", "a.parquet", "cannot be read"),
    ],
)
def test_a_broken_file_gets_a_message_with_its_name(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(content, name)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "FILE_ROWS", "FILE_CELLS", "SERIES_LENGTH"])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="over the limit of"):
        read("year,y\n2000,1\n2001,2\n2002,3\n2003,4\n")


def test_what_reading_settled_reads_the_same_again(read):
    content = "Shop;Tag;Wert\na;01.01.2020;1,5\na;01.02.2020;2\nb;01.01.2020;3\nb;01.02.2020;4\n"
    first = read(content)
    assert first.settled["date_format"] == "%d.%m.%Y"
    again = read(content, **first.settled)
    assert [s.values.tolist() for s in again.series] == [[1.5, 2], [3, 4]]


def test_a_name_in_another_letter_case_is_the_same_series_unless_dates_collide(read):
    typo = read("id,year,y\nNorth,2000,1\nnorth,2001,2\nNorth,2002,3\nb,2000,4\nB,2000,5\n")
    assert {s.name: s.values.tolist() for s in typo.series} == {
        "North": [1, 2, 3],
        "b": [4],
        "B": [5],
    }
    assert "took north as North" in typo.description()


@pytest.mark.parametrize(
    ("content", "period", "following"),
    [
        ("fy,y\n2000-01,1\n2001-02,2\n2002-03,3\n", 1, "2003-01-01"),
        ("month,y\n2018.09,1\n2018.1,2\n2018.11,3\n", 12, "2018-12-01"),
    ],
)
def test_fiscal_years_and_months_written_as_numbers(read, content, period, following):
    (series,) = read(content).series
    assert (series.values.tolist(), series.period, next_date(series)) == (
        [1, 2, 3],
        period,
        following,
    )


def test_days_without_a_year_and_a_mistyped_year_are_not_guessed(read):
    with pytest.raises(InputError, match=r"two calendars.*%d-%b"):
        read("day,y\n01-Mar,1\n02-Mar,2\n03-Mar,3\n")
    with pytest.raises(InputError, match=":7: 2011-06-01 is out of order"):
        read(monthly_csv(np.arange(24)).replace("2001-06", "2011-06"))


def test_a_year_to_a_row_is_one_series(read):
    (series,) = read("Year,Q1,Q2,Q3,Q4,Total\n2000,1,2,3,4,10\n2001,5,***,***,,5\n").series
    assert (series.values.tolist(), series.period, next_date(series)) == (
        [1, 2, 3, 4, 5],
        4,
        "2001-04-01",
    )
