import itertools

import numpy as np
import pandas as pd
import pytest

from tests.data.reading import ahead, csv, next_date, noise, read_frame

DAYS = pd.date_range("2022-01-03", periods=280)
HALF_HOURS = pd.date_range("2023-01-02", periods=48 * 35, freq="30min")
CLOCK = HALF_HOURS.hour + HALF_HOURS.minute / 60
WEEKDAY = HALF_HOURS.day_of_week
WEEKS = pd.date_range("2019-01-07", periods=120, freq="W-MON")


def every(frequency, periods=60):
    return pd.date_range("2015-01-03", periods=periods, freq=frequency)


def fiscal(weeks, month=1, variation="nearest"):
    """Period ends of 13 years. The last period of a year takes its 53rd week."""
    year = pd.offsets.FY5253(weekday=5, startingMonth=month, variation=variation)
    ends = pd.date_range("2010", periods=14, freq=year)
    within = pd.to_timedelta(7 * np.cumsum(weeks)[:-1], "D")
    return pd.DatetimeIndex(
        [day for a, b in itertools.pairwise(ends) for day in (*(a + within), b)]
    )


CALENDARS = {
    "1st and 15th": (every("SMS"), 24),
    "15th and last": (every("SME"), 24),
    "paydays": (pd.DatetimeIndex([pd.offsets.BDay().rollback(day) for day in every("SME")]), 24),
    "business month ends": (every("BME"), 12),
    "business quarter starts": (every("BQS"), 4),
    "third Fridays": (every("WOM-3FRI"), 12),
    "4-4-5": (fiscal([4, 4, 5] * 4), 12),
    "5-4-4": (fiscal([5, 4, 4] * 4, 9, "last"), 12),
    "13-week quarters": (fiscal([13] * 4), 4),
    "13 periods": (fiscal([4] * 13, 12, "last"), 13),
    "business hours": (every("bh", 130), 8),
    "a lunch break": (HALF_HOURS[(WEEKDAY < 5) & (CLOCK >= 9) & (CLOCK < 17) & (CLOCK // 1 != 12)], 14),
    "nights": (HALF_HOURS[(CLOCK >= 22) | (CLOCK < 3)], 10),
    "uneven times of day": (HALF_HOURS[CLOCK.isin([7, 13, 21.5])], 3),
    "three days a week": (DAYS[DAYS.day_of_week.isin([0, 2, 4])], 3),
    "Sunday to Thursday": (DAYS[~DAYS.day_of_week.isin([4, 5])], 5),
}  # fmt: skip


@pytest.mark.parametrize(("dates", "period"), CALENDARS.values(), ids=list(CALENDARS))
def test_a_calendar_has_its_period_no_gaps_and_its_own_future_dates(read, dates, period):
    values = noise(len(dates) - 17)
    (series,) = read(csv(date=dates[:-17], y=values)).series
    np.testing.assert_array_equal(series.values, values)
    assert series.period == period
    assert list(pd.DatetimeIndex(ahead(series, 17))) == list(dates[-17:])


def test_an_odd_closed_day_is_a_gap_and_keeps_the_week(read):
    dates = DAYS[DAYS.day_of_week < 6].delete(40)
    (series,) = read(csv(date=dates, y=noise(len(dates)))).series
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [40]
    assert (series.period, next_date(series)) == (6, "2022-10-10")


def test_dates_that_cannot_be_continued_give_steps(read):
    days = np.cumsum(np.random.default_rng(0).integers(1, 40, 50))
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    (series,) = read(csv(date=dates, y=noise(50)), gaps="close").series
    assert ahead(series, 2).tolist() == [50, 51]


@pytest.mark.parametrize(
    "spelling", ["%G%V", "%G-W%V", "%G-W%V-1", "%V/%G", "KW %V/%G", "Week %V %G", "%Y%W"]
)
def test_numbered_weeks_run_through_a_long_year(read, spelling):
    (series,) = read(csv(when=WEEKS.strftime(spelling), y=noise(120))).series
    np.testing.assert_array_equal(series.values, noise(120))
    assert (series.period, next_date(series)) == (52, "2021-04-26")


@pytest.mark.parametrize(
    ("lengths", "following"),
    [({2013: 52, 2014: 53, 2015: 52}, "2016-01-03"), ({2021: 53, 2022: 53}, "107")],
)
def test_week_53_is_read_in_any_year(read, lengths, following):
    years, weeks = np.array([(y, w + 1) for y, n in lengths.items() for w in range(n)]).T
    (series,) = read(csv(year=years, week=weeks, cases=noise(len(years)))).series
    assert (len(series.values), series.period, next_date(series)) == (len(years), 52, following)


@pytest.mark.parametrize("header", [True, False])
def test_a_date_in_four_columns(read, header):
    hours = pd.date_range("2022-02-27", periods=100, freq="h")
    parts = {part: getattr(hours, part) for part in ("year", "month", "day", "hour")}
    frame = pd.DataFrame(parts | {"load": np.arange(100) % 17})
    (series,) = read(frame.to_csv(index=False, header=header)).series
    np.testing.assert_array_equal(series.values, frame["load"])
    assert next_date(series) == "2022-03-03 04:00:00"


def test_a_day_may_end_at_24_00(read):
    times = [f"2023-01-{1 + i // 24:02} {i % 24 + 1:02}:00" for i in range(48)]
    (series,) = read(csv(time=times, y=noise(48))).series
    assert (len(series.values), next_date(series)) == (48, "2023-01-03 01:00:00")


AUTUMN = pd.date_range("2023-10-27", periods=97, freq="h", tz="Europe/Berlin")
BERLIN = {"timezone": "Europe/Berlin"}


@pytest.mark.parametrize(
    ("times", "keys"),
    [
        (AUTUMN, BERLIN),
        (AUTUMN.tz_localize(None), BERLIN),
        (AUTUMN.tz_convert("UTC").strftime("%Y-%m-%dT%H:%M:%SZ"), BERLIN),
        (AUTUMN.strftime("%Y-%m-%d %H:%M %Z"), BERLIN),
        ([int(moment.timestamp()) for moment in AUTUMN], BERLIN),
        ([f"{moment.isoformat()}[Europe/Berlin]" for moment in AUTUMN], {}),
    ],
    ids=["offsets", "local", "UTC", "CEST", "Unix", "named"],
)
def test_seasons_follow_the_local_clock_across_its_change(read, times, keys):
    (series,) = read(csv(time=times, y=AUTUMN.hour), **keys).series
    assert series.values.tolist() == list(range(24)) * 4
    assert next_date(series) == "2023-10-31 00:00:00+01:00"


@pytest.mark.parametrize("start", ["2024-03-27", "2024-10-23"])
def test_future_hours_are_those_that_the_clock_shows(start):
    hours = pd.date_range(start, periods=120, freq="h", tz="Europe/Berlin")
    (series,) = read_frame(pd.Series(noise(90), hours[:90])).series
    assert list(ahead(series, 30)) == list(hours[90:])


def test_three_hourly_universal_times_take_a_zone(read):
    times = pd.date_range("2023-10-20", periods=120, freq="3h", tz="UTC")
    (series,) = read(csv(time=times, y=noise(120)), **BERLIN).series
    np.testing.assert_array_equal(series.values, noise(120))
    assert next_date(series) == "2023-11-04 01:00:00+01:00"


def test_years_and_quarters_stacked_above_months_are_counted(read):
    months = pd.date_range("2021", periods=24, freq="MS").strftime("%Y %b").str.upper()
    quarters = [f"{year} Q{q}" for year in (2021, 2022) for q in range(1, 5)]
    loaded = read(csv(when=["2021", "2022", *quarters, *months], y=noise(34)))
    np.testing.assert_array_equal(loaded.series[0].values, noise(34)[10:])
    assert "10 rows of years and quarters" in loaded.description()


@pytest.mark.parametrize(
    ("frequency", "length", "periods"),
    [("h", 335, (24,)), ("h", 336, (24, 168)), ("D", 731, (7, 365.25)), ("W", 20, (52.18,))],
)
def test_a_longer_season_counts_once_the_series_holds_it_twice(frequency, length, periods):
    (series,) = read_frame(pd.Series(noise(length), every(frequency, length))).series
    assert series.periods == periods


@pytest.mark.parametrize("days", [(1, 11, 21), (10, 20, 31), (5, 15, 25)])
@pytest.mark.parametrize("length", [7, 9, 14, 40])
def test_three_dates_a_month_are_continued(read, days, length):
    months = pd.date_range("2021-01", periods=20, freq="MS")
    dates = [month.replace(day=min(day, month.days_in_month)) for month in months for day in days]
    (series,) = read(csv(date=dates[:length], y=noise(length))).series
    assert (len(series.values), series.period) == (length, 36)
    assert list(pd.DatetimeIndex(ahead(series, 9))) == dates[length : length + 9]


@pytest.mark.parametrize("length", [4, 7, 14, 40])
def test_every_ten_days_is_not_three_times_a_month(read, length):
    dates = pd.date_range("2021-01-01", periods=length + 9, freq="10D")
    (series,) = read(csv(date=dates[:length], y=noise(length))).series
    assert list(pd.DatetimeIndex(ahead(series, 9))) == list(dates[length:])


@pytest.mark.parametrize("stores", ["A", "AB"])
def test_one_open_sunday_is_left_out_of_a_six_day_week(read, stores):
    dates = DAYS[(DAYS.day_of_week < 6) | (DAYS == "2022-03-06")]
    parts = [pd.DataFrame({"store": s, "date": dates, "y": noise(241)}) for s in stores]
    text = pd.concat(parts).to_csv(index=False)
    loaded = read(text)
    for series in loaded.series:
        np.testing.assert_array_equal(series.values, noise(241)[dates.day_of_week < 6])
        assert (series.period, next_date(series)) == (6, "2022-10-10")
    assert "otherwise closed (2022-03-06)" in loaded.description()
    assert read(text, gaps="missing").series[0].period == 7


def test_sundays_that_have_just_begun_are_kept(read):
    dates = DAYS[(DAYS.day_of_week < 6) | (DAYS > "2022-09-30")]
    assert read(csv(date=dates, y=noise(len(dates)))).series[0].period == 7


@pytest.mark.parametrize("hours", [2, 3, 6])
@pytest.mark.parametrize("end", ["2023-03-25", "2023-03-30", "2023-10-28", "2023-11-02"])
def test_steps_that_are_even_in_utc_stay_so_across_a_clock_change(read, hours, end):
    times = pd.date_range(end=end, periods=100, freq=f"{hours}h", tz="UTC")
    (series,) = read(csv(time=times, y=noise(100)), **BERLIN).series
    np.testing.assert_array_equal(series.values, noise(100))
    assert list(ahead(series, 30)) == list(times.shift(30)[-30:])


def test_steps_that_are_even_on_the_clock_stay_so(read):
    times = pd.date_range("2023-10-20", periods=60, freq="6h").tz_localize("Europe/Berlin")
    (series,) = read(csv(time=times[:30], y=noise(30)), **BERLIN).series
    assert list(ahead(series, 30)) == list(times[30:])


@pytest.mark.parametrize("length", [4, 5, 6])
def test_a_few_dates_twice_a_month_get_no_third(read, length):
    dates = pd.date_range("2021-01-01", periods=length + 4, freq="SMS")
    (series,) = read(csv(date=dates[:length], y=noise(length))).series
    assert list(pd.DatetimeIndex(ahead(series, 4))) == list(dates[length:])
