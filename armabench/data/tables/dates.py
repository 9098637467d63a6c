"""A time column, read as a whole: the one reading that makes a regular calendar wins."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from armabench.core.errors import InputError
from armabench.core.series import Positions
from armabench.data.calendars.calendar import DAY, MINUTE, SECOND, to_dates, to_times
from armabench.data.calendars.inference import filled_share, infer
from armabench.data.calendars.timeline import zone_of
from armabench.data.tables.kinds import TEXT, LineError
from armabench.data.tables.spelling import (
    OFFSET,
    READINGS,
    SPAN_END,
    YEAR_WEEK,
    ZONE,
    format_of,
    looks_like_date,
    span_start,
    tidy,
    year_first,
)
from armabench.data.tables.weeks import week_times

UNREAD = np.iinfo(np.int64).min
MOST_SPELLINGS = 8  # in one column; a spreadsheet often re-spells only the dates it recognised
LAST_SHORT_YEAR = 2039  # a two-digit year past this is of the century before
CLEARLY_FULLER = 1.5
# "00:00-01:00" is a span, and no offset from UTC, if it has more ends than a zone has offsets.
CLOCK_END, MOST_OFFSETS = r"-\d\d:\d\d$", 4
EXCEL_EPOCH = 25_569  # its day number for 1970-01-01
DIGIT_FORMATS = {
    r"(1\d|2[01])\d\d(\.0)?": "%Y",
    r"(1[6-9]|2[01])\d\d(0[1-9]|1[0-2])": "%Y%m",
    r"(1[6-9]|2[01])\d\d(0[1-9]|1[0-2])[0-3]\d": "%Y%m%d",
    r"(0?[1-9]|1[0-2])\.(1\d|2[01])\d\d": "%m.%Y",
    r"(1\d|2[01])\d\d\.(0[1-9]|1[0-2])": "%Y.%m",
}


@dataclass(frozen=True)
class Times:
    distinct: Positions  # on the clock that they were written in; spellings may repeat a time
    # Each row's, into those.
    codes: Positions = field(default_factory=lambda: np.zeros(0, np.int64))
    dated: bool = True
    formats: tuple[str, ...] = ()  # empty where no format of the text as typed repeats the reading
    offsets: Positions | None = None  # from UTC
    zone: str | None = None
    season: int = 0  # of step numbers that stand for weeks
    universal: bool = False  # Unix times, which a `timezone` converts

    @cached_property
    def _order(self) -> Positions:
        moments = self.distinct if self.offsets is None else self.distinct - self.offsets
        if (moments[1:] > moments[:-1]).all():
            return np.arange(len(moments))
        return np.unique(moments, return_inverse=True)[1]

    @property
    def count(self) -> int:
        """The number of different moments."""
        return int(self._order.max()) + 1

    def ranks(self) -> Positions:
        """Return each row's place among the different moments."""
        return self._order[self.codes]


def week_reading(years: Positions, weeks: Positions) -> Times:
    times, dated = week_times(years, weeks)
    return Times(times, dated=dated, season=0 if dated else 52)


def _read_weeks(texts: pd.Series, name: str) -> Times | None:
    """Read weeks such as 2019-W07; or 201907 and 07/2019, where the two digits cannot be months."""
    marked, plain = YEAR_WEEK, r"((?:19|20)\d\d)[-/]?([0-5]\d)"
    if year_first(texts.iloc[0]) != texts.iloc[0]:
        texts = texts.map(year_first)
    elif re.fullmatch(backwards := r"^([0-5]\d)[-/](\d{4})$", texts.iloc[0]):
        texts, name = texts.str.replace(backwards, r"\2\1", regex=True), ""
    pattern = next((p for p in (marked, plain) if re.fullmatch(p, texts.iloc[0])), None)
    found = [re.fullmatch(pattern, text) for text in texts.tolist()] if pattern else [None]
    if None in found:
        return None
    years, weeks = np.array([match.groups() for match in found if match], dtype=np.int64).T
    fiscal_years = ((years + 1) % 100 == weeks).all()
    past_december = np.count_nonzero(weeks > 12) > 1 and not fiscal_years
    is_week = pattern == marked or past_december or re.search("(?i)week|woche|yyyyww", name)
    return week_reading(years, weeks) if is_week and weeks.max() <= 53 else None


def _parse(texts: pd.Series, spec: str) -> Positions:
    if spec.startswith("%Y-%m-%d") and spec[9:] in ("", "%H:%M", "%H:%M:%S"):
        with contextlib.suppress(pa.ArrowInvalid):  # far quicker, but it cannot say which is wrong
            return np.asarray(pa.array(texts).cast(pa.timestamp("us"))).view(np.int64)
    try:
        dates = pd.to_datetime(texts, format=spec, errors="coerce", utc="%z" in spec, cache=False)
    except (ValueError, re.error) as error:
        raise InputError(f"date_format {spec} is not a format: {error}") from None
    if "%y" in spec:  # strptime reads 49 as 2049
        too_late = dates.dt.year > LAST_SHORT_YEAR
        dates = dates.mask(too_late, dates - pd.DateOffset(years=100))
    return to_times(dates.dt.tz_localize(None).to_numpy())


def _read_as(texts: pd.Series, reading: str) -> Times:
    times, formats, as_typed = np.full(len(texts), UNREAD), list[str](), True
    for _ in range(MOST_SPELLINGS):
        rest = np.flatnonzero(times == UNREAD)
        if not len(rest):
            break
        left = texts.iloc[rest] if formats else texts
        if tidy(left.iloc[0]) != left.iloc[0]:
            left, as_typed = left.map(tidy).astype(TEXT), False
        spec = format_of(left.iloc[0], reading)
        if spec is None or "%?" in spec or _parse(left.iloc[:1], spec)[0] == UNREAD:
            break
        times[rest if formats else slice(None)] = _parse(left, spec)
        formats.append(spec)
    return Times(times, formats=tuple(formats) if as_typed else ())


def _read_digits(texts: pd.Series, name: str, day_shift: int) -> Times | None:
    if re.fullmatch(r"\d{4}[-/](\d\d){1,2}", texts.iloc[0]) and len(texts) > 1:
        years = texts.str.extract(r"^(\d{4})[-/](?:\d\d)?(\d\d)$").fillna("nan").astype(float)
        if ((years[0] + 1) % 100 == years[1]).all():  # fiscal years such as 2000-01
            return Times(_parse(texts.str[:4], "%Y"))
    if re.fullmatch(r"\d{4}\.\d\d?", texts.iloc[0]) and texts.str.endswith((".02", ".09")).any():
        texts = texts.str.replace(r"\.1$", ".10", regex=True)  # October, as a number drops its 0
    for pattern, spec in DIGIT_FORMATS.items():
        if re.fullmatch(pattern, texts.iloc[0]) and texts.str.fullmatch(pattern).all():
            return Times(_parse(texts.str.removesuffix(".0"), spec), formats=(spec,))
    if not re.fullmatch(r"-?\d+(\.\d+)?", texts.iloc[0]):
        return None
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
    low, high, unread = np.nanmin(numbers), np.nanmax(numbers), ~(np.abs(numbers) < 1e15)
    whole = not (numbers % 1 > 0).any()
    numbers = np.where(unread, low, numbers)
    if low >= 1000 and high < 2200 and not whole:  # R's 1949.083
        times = to_times(np.round((numbers - 1970) * 12).astype(np.int64).astype("M8[M]"))
    elif low >= 10_000 and high < 80_000 and re.search("dat|month|week", name.lower()):
        times = (
            np.round((numbers + day_shift - EXCEL_EPOCH) * (DAY / SECOND)).astype(np.int64) * SECOND
        )
    elif low >= 1e8 and high < 1e13:  # Unix seconds or milliseconds
        times = (numbers * (SECOND if high < 1e10 else 1000)).astype(np.int64)
        return Times(np.where(unread, UNREAD, times), universal=True)
    else:
        steps = numbers if whole else np.round((numbers - low) / np.diff(np.unique(numbers)).min())
        return Times(np.where(unread, UNREAD, steps.astype(np.int64)), dated=False)
    return Times(np.where(unread, UNREAD, times))


def _choose(texts: pd.Series, line_of: Callable[[int], int]) -> Times:
    first = tidy(texts.iloc[0])
    spec = format_of(first, "dmy") or ""
    # 01-Mar, 02-Mar are days of one month as plausibly as they are years.
    months = [re.sub(r"[\W\d]", "", tidy(text)) for text in texts.head(3)]
    if "%?" in spec or (re.fullmatch("%b.%y|%y.%b", spec) and len(set(months)) < len(months)):
        as_days, as_years = spec.replace("%y", "%d"), spec
        if "%?" in spec:
            as_days, as_years = f"%m{spec[2]}%d", f"%y{spec[2]}%m"
        cure = f"Set date_format to {as_days} or {as_years}"
        raise LineError(line_of(0), f"{first} fits two calendars. {cure}")
    tried = [_read_as(texts, READINGS[0])]
    if tried[0].formats != (format_of(first, READINGS[1]),) or (tried[0].distinct == UNREAD).any():
        tried += [_read_as(texts, reading) for reading in READINGS[1:]]
    complete = [times for times in tried if (times.distinct != UNREAD).all()]
    if not complete:
        return max(tried, key=lambda times: int((times.distinct == UNREAD).argmax()))
    if len(complete) == 1:
        return complete[0]
    scored = []
    for times in complete:
        distinct = np.unique(times.distinct)
        calendar = infer(distinct)
        scored.append((filled_share(distinct, calendar) * calendar.continues, times))
    best_share, best = max(scored, key=lambda pair: pair[0])
    rivals = [
        times
        for share, times in scored
        if share * CLEARLY_FULLER >= best_share and (times.distinct != best.distinct).any()
    ]
    if rivals and not (re.match(r"\d+\.\d+\.", first) and best is tried[0]):  # dots mean day first
        row = int((rivals[0].distinct != best.distinct).argmax())
        one, other = (
            f"{(*times.formats, 'a format')[0]} for {to_dates(times.distinct[row], 'D')}"
            for times in (best, rivals[0])
        )
        message = f"{texts.iloc[row]} fits two calendars. Set date_format to {one}, or to {other}"
        raise LineError(line_of(row), message)
    return best


def _offsets(texts: pd.Series) -> Positions:
    codes, distinct = pd.factorize(texts.str.replace(r"[^-+\d]", "", regex=True))
    minutes = [int(o[:3]) * 60 + int(o[0] + (o[3:] or "0")) if o else 0 for o in distinct]
    return np.asarray(np.array(minutes)[codes] * MINUTE)


def _without_zone(texts: pd.Series) -> tuple[pd.Series, str | None]:
    """Return the texts without their zone, and the zone where all name the same.

    CST and its like fit several, so they name none.
    """
    if ":" not in texts.iloc[0] or not (found := re.search(ZONE, texts.iloc[0])):
        return texts, None
    if not found[1]:
        return texts.str.replace(ZONE, "", regex=True), None
    try:
        zone_of(found[1])
    except ValueError as error:
        raise InputError(str(error)) from None
    return texts.str.removesuffix(found[0]), found[1]


def read_times(
    distinct: pd.Series,
    codes: Positions,
    lines: pd.Index,
    name: str,
    date_format: str | None,
    day_shift: int,
) -> Times:
    """Read a column of times, given as its distinct texts and each row's index into them."""
    spans = (first := distinct.iloc[0]) != span_start(first) and looks_like_date(first)
    texts = distinct.str.replace(SPAN_END, "", regex=True) if spans else distinct
    if (
        re.search(f":\\d\\d{CLOCK_END}", first)
        and texts.iloc[:200].str[-5:].nunique() > MOST_OFFSETS
    ):
        texts = texts.str.replace(CLOCK_END, "", regex=True)
    (texts, zone), offsets = _without_zone(texts), None

    def line_of(text: int) -> int:
        return int(lines[(codes == text).argmax()])

    if re.search(rf":\d\d(\.\d+)?{OFFSET}", texts.iloc[0]):
        offsets = texts.str.replace(
            rf"^.*?:\d\d(?::\d\d)?(?:\.\d+)?({OFFSET}|$)", r"\1", regex=True
        )
        texts = texts.str.replace(OFFSET, "", regex=True)
    midnights = None
    if ":" in texts.iloc[0] and any("24:00" in text for text in texts.iloc[:300].tolist()):
        day_end = r"([ T])24:00((?::00)?)$"  # as meters name a day's last hour
        started = texts.str.replace(day_end, r"\1@\2", regex=True).str.replace("@", "00:00")
        texts, midnights = started, (started != texts).to_numpy(bool)
    if date_format:
        spec = date_format.removesuffix("%z").removesuffix("%Z").rstrip()
        times = Times(_parse(texts, spec), formats=(date_format,))
        if (times.distinct == UNREAD).any():
            padded = texts.map(tidy).astype(TEXT).str.replace(r"\b(\d)\b", r"0\1", regex=True)
            times = Times(_parse(padded.str.removesuffix(".0"), spec), formats=(date_format,))
    else:
        times = (
            _read_weeks(texts, name)
            or _read_digits(texts, name, day_shift)
            or _choose(texts, line_of)
        )
    if (unread := times.distinct == UNREAD).any():
        row = int(unread.argmax())
        like = f" like the others ({times.formats[0]})" if times.formats else ""
        problem = (
            f"{distinct.iloc[row]} is not a date{like}"
            if distinct.iloc[row]
            else "the date is empty"
        )
        raise LineError(line_of(row), f"{problem}. Correct it, or set date_format or time")
    yearless = date_format and not re.search("%[YyGs]", date_format)
    if yearless and len(np.unique(np.sign(np.diff(times.distinct)))) > 1:
        raise InputError("dates without a year must be in order within one year; add the year")
    if midnights is not None:
        times = replace(times, distinct=times.distinct + DAY * midnights)
    times = replace(times, codes=codes, zone=zone)
    return times if offsets is None else replace(times, offsets=_offsets(offsets))
