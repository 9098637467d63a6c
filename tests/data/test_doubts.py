"""Layouts that were misread in silence; and that each key that a message suggests then works."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armabench import InputError
from armabench.core.text import decode
from tests.data.reading import ahead, csv, next_date, noise, read_file, read_frame

MONTHS = pd.date_range("2019-01-01", periods=30, freq="MS")
DAYS = pd.date_range("2021-03-01", periods=70)
HOURS = pd.date_range("2022-02-01", periods=60, freq="h")
QUARTERS = pd.date_range("2015-01-01", periods=30, freq="QS")


def lines(dates, form, header=""):
    return header + "".join(
        f"{d.strftime(form).format(q=d.quarter)};{y}\n"
        for d, y in zip(dates, noise(len(dates)), strict=True)
    )


def spans(dates, start, end, step):
    return csv(
        when=[f"{d:{start}}{d + pd.Timedelta(step):{end}}" for d in dates], y=noise(len(dates))
    )


@pytest.mark.parametrize(
    ("content", "following"),
    [
        (lines(MONTHS, "%Y;%B", "Title\n;;Guests\n"), "2021-07-01"),
        (lines(MONTHS, "%b;%Y", "Label;Vintage;Guests\n"), "2021-07-01"),
        (lines(MONTHS, "%Y;M%m", "Year;Period;Value\n"), "2021-07-01"),
        (lines(MONTHS, "%Y;%m", ";;Guests\n"), "2021-07-01"),
        (lines(QUARTERS, "%Y;Q{q}", ";;Guests\n"), "2022-07-01"),
        (lines(QUARTERS, "%Y;Qtr {q}", "Year;Qtr;y\n"), "2022-07-01"),
        (lines(MONTHS, "%Y;%m-%b", "Year;Month;y\n"), "2021-07-01"),
        (lines(MONTHS, "%Y-%m").replace("2021-06", "2021-06*"), "2021-07-01"),
        (spans(HOURS, "%Y-%m-%d %H:%M", "-%H:%M", "1h"), "2022-02-03 12:00:00"),
        (spans(DAYS[::7], "%d/%m/%Y", "-%d/%m/%Y", "6D"), "2021-05-10"),
        (lines(HOURS, "%Y-%m-%d;%H:00 - %H:59", "date;hour;y\n"), "2022-02-03 12:00:00"),
        (lines(QUARTERS, "%Y;%b-Dec", "Year;Period;y\n"), "2022-07-01"),
        (lines(DAYS, "%Y;%B;%d", ";;;Guests\n"), "2021-05-10"),
        (spans(HOURS, "%d/%m/%Y %H:%M", " - %d/%m/%Y %H:%M (CET)", "1h"), "2022-02-03 12:00:00"),
        (spans(HOURS, "%Y-%m-%d %H:%M", " to %H:%M", "1h"), "2022-02-03 12:00:00"),
        (spans(DAYS[::7], "%Y-%m-%d", "/%Y-%m-%d", "6D"), "2021-05-10"),
        (
            "A station\nAt 12 m\nyyyy mm rain\n mm\n"
            + lines(MONTHS, " %Y %m").replace(";", "   ").replace("\n", "*  Revised\n", 3),
            "2021-07-01",
        ),
        (
            f"Prices\nGoods,{','.join(MONTHS.strftime('%b %Y'))}\n,per kg\nTea,{','.join(map(str, noise(30)))}\n\n1,See the note.\n",
            "2021-07-01",
        ),
    ],
    ids=range(18),
)
def test_a_layout_is_read_as_the_one_series_that_it_is(read, content, following):
    (series,) = read(content).series
    assert next_date(series) == following
    np.testing.assert_array_equal(series.values, noise(len(series.values)))


def till(**labels):
    rng = np.random.default_rng(0)
    return csv(
        date=rng.choice(DAYS[:20], 220),
        **{k: rng.choice(v, 220) for k, v in labels.items()},
        paid=noise(220),
    )


AUTUMN = pd.date_range("2021-10-30", periods=40, freq="h", tz="Europe/Berlin").tz_localize(None)
WHOLE_YEARS = pd.date_range("2019-01-01", periods=36, freq="MS")


@pytest.mark.parametrize(
    ("content", "keys", "words", "cures"),
    [
        (
            lines(MONTHS, "%Y;%B", "Year;Part;y\n"),
            {"time": "Year"},
            "Part looks like months",
            [{"id": "Part"}, {"time": ["Year", "Part"]}],
        ),
        (
            lines(WHOLE_YEARS, "%Y;%m", "Jahr;Teil;y\n"),
            {},
            "Teil looks like months",
            [{"id": "Teil"}, {"time": ["Jahr", "Teil"]}],
        ),
        (
            lines(HOURS, "%Y%m%d_%Hh%M", "stamp;y\n"),
            {},
            "stamp looks like times",
            [{"time": "stamp", "date_format": "%Y%m%d_%Hh%M"}, {"time": ""}],
        ),
        (
            lines(DAYS, "day %d of %m in %Y", "when;y\n"),
            {},
            "when looks like times",
            [{"time": "when", "date_format": "day %d of %m in %Y"}],
        ),
        (
            till(shop=["N", "S"], item=[*"abcde"]),
            {"repeats": "sum"},
            "any of shop, item",
            [{"id": "shop"}, {"id": ["shop", "item"]}, {"id": ""}],
        ),
        (till(), {}, "To merge such rows", [{"repeats": rule} for rule in ("sum", "mean", "last")]),
        (
            csv(date=[*DAYS, *DAYS], shop=["N"] * 70 + ["S"] * 70, y=noise(140)),
            {"id": ""},
            "set id to shop",
            [{"id": "shop"}, {"repeats": "sum"}],
        ),
        (
            csv(time=AUTUMN, y=noise(40)),
            {},
            "clock went back",
            [{"timezone": "Europe/Berlin"}, {"repeats": "mean"}],
        ),
        (
            csv(date=DAYS, a=noise(70), b=noise(70, 1)),
            {},
            "several columns",
            [{"value": "a"}, {"value": ["a", "b"]}],
        ),
        (
            "date;y\n2020-01;1.234\n2020-02;1.250\n",
            {},
            "two ways",
            [{"decimal": "."}, {"decimal": ","}],
        ),
        (
            "date,y\n01/02/2020,1\n01/03/2020,2\n01/04/2020,4\n",
            {},
            "two calendars",
            [{"date_format": "%d/%m/%Y"}, {"date_format": "%m/%d/%Y"}],
        ),
        (csv(date=DAYS[:4], y=[1, "<1", 2, 3]), {}, "not a usable number", [{"missing": "<1"}]),
        (
            csv(date=DAYS[noise(70) > 99.5], y=3),
            {},
            "absent",
            [{"gaps": "zero"}, {"gaps": "missing"}],
        ),
    ],
    ids=range(13),
)
def test_every_key_that_a_message_suggests_works_on_that_file(read, content, keys, words, cures):
    with pytest.raises(InputError, match=words) as caught:
        read(content, **keys)
    suggested = set(
        re.findall(
            r"(?:[Ss]et|under|and) (time|id|value|repeats|timezone|decimal|date_format|missing|gaps|sheet)\b",
            str(caught.value),
        )
    )
    assert suggested == {key for cure in cures for key in cure}
    for cure in cures:
        loaded = read(content, **keys | cure)
        assert [s.name for s in read(content, **keys | cure | loaded.settled).series] == [
            s.name for s in loaded.series
        ]


@pytest.mark.parametrize("between", ["\n", "# Next\n", "\nVisits\n\n"])
@pytest.mark.parametrize("second", ["date,visits\n2021-03-01,5\n", "week,a,b\nfirst,5,1\n"])
def test_a_second_table_is_named_as_such(read, between, second):
    with pytest.raises(InputError, match="several tables"):
        read(csv(date=DAYS, y=noise(70)) + between + second + second.partition("\n")[2] * 40)


def test_a_monash_file_is_named_as_such(read):
    with pytest.raises(InputError, match=r"\.tsf"):
        read("# x\n@relation x\n@data\nT1:2015-01-01 00-00-00:1,2,3\n", "x.txt")


@pytest.mark.parametrize("past", [[0, 1, 0], [0.0, 1.0, 0.0], ["no", "yes", "no"], [0, 1, "False"]])
@pytest.mark.parametrize("future", [["True", "FALSE"], [1, 0], [1.0, 0.0]])
def test_a_flag_may_change_its_spelling(read, past, future):
    loaded = read(
        csv(date=DAYS[:3], y=[5, 9, 6], on=past), future=csv(date=DAYS[3:5], on=future), known="on"
    )
    assert loaded.series[0].known["on"].tolist() == [0, 1, 0, 1, 0]


def test_a_parquet_folder_may_begin_with_whole_numbers(tmp_path):
    for name, y in (("a", [1, 2]), ("b", [2.5, 4.0])):
        (tmp_path / f"shop={name}").mkdir()
        pd.DataFrame({"date": DAYS[:2], "y": y}).to_parquet(tmp_path / f"shop={name}/0.parquet")
    assert [s.values.tolist() for s in read_file(tmp_path).series] == [[1, 2], [2.5, 4]]


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("freq", "last"),
    [("h", "00:00"), ("h", "01:00"), ("15min", "00:30"), ("15min", "01:15"), ("15min", "01:45")],
)
def test_a_forecast_goes_on_from_within_the_hour_that_the_clock_repeats(freq, last, bare):
    every = pd.date_range("2021-10-28", "2021-11-01", freq=freq, tz="UTC").tz_convert(
        "Europe/Berlin"
    )
    past = every[every <= pd.Timestamp(f"2021-10-31 {last}", tz="UTC")]
    frame = pd.DataFrame({"time": past.tz_localize(None) if bare else past, "y": noise(len(past))})
    (series,) = read_frame(frame, timezone="Europe/Berlin").series
    assert list(ahead(series, 6)) == list(every[len(past) :][:6])


@given(
    st.text("aé€°ßñ£ ,\n1", min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_comes_back_from_each_usual_encoding(text, encoding):
    text = f"name,{text}x\n"
    assert decode(text.encode(encoding))[0] == text


def test_months_under_a_fiscal_year_are_not_put_out_of_order(read):
    rows = [
        f"{(date + pd.DateOffset(months=6)).year};{date:%b};{i}" for i, date in enumerate(MONTHS)
    ]
    with pytest.raises(InputError, match=r":14: .*fiscal year"):
        read("\n".join(["Year;Month;y", *rows]))


def test_a_mark_on_every_cell_makes_labels_and_names_may_be_months(read):
    loaded = read(csv(date=DAYS[:4], y=noise(4), stars=["3*", "4*", "3*", "5*"]), known="stars")
    assert list(loaded.series[0].known) == ["stars=3*", "stars=4*", "stars=5*"]
    people = csv(date=DAYS[:5].repeat(4), rep=["Jan", "May", "April", "June"] * 5, y=noise(20))
    assert len(read(people).series) == 4


def test_text_in_no_usual_encoding_is_not_guessed(read):
    with pytest.raises(InputError, match="set encoding"):
        read("date,Ádám\n2020-01,1\n2020-02,2\n".encode() + b"\xa9 Us")
