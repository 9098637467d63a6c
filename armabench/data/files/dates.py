"""A time column, read as a whole: the one reading that makes a regular calendar wins."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from armabench.core.contract import Positions
from armabench.core.errors import InputError
from armabench.data.calendar import DAY, MINUTE, SECOND, infer, to_dates, to_times
from armabench.data.files.codes import encode
from armabench.data.files.kinds import LineError
from armabench.data.files.spelling import OFFSET, READINGS, format_of, tidy
from armabench.data.observed import filled_share

UNREAD = np.iinfo(np.int64).min
MOST_SPELLINGS = 8  # in one column; a spreadsheet often re-spells only the dates it recognised
LAST_SHORT_YEAR = 2039  # a two-digit year past this is of the century before
CLEARLY_FULLER = 1.5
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
    values: Positions
    dated: bool = True
    formats: tuple[str, ...] = ()  # empty where no format of the text as typed repeats the reading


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
            left, as_typed = left.map(tidy), False
        spec = format_of(left.iloc[0], reading)
        if spec is None or "%?" in spec or _parse(left.iloc[:1], spec)[0] == UNREAD:
            break
        times[rest if formats else slice(None)] = _parse(left, spec)
        formats.append(spec)
    return Times(times, formats=tuple(formats) if as_typed else ())


def _read_digits(texts: pd.Series, name: str) -> Times | None:
    if re.fullmatch(r"\d{4}[-/](\d\d){1,2}", texts.iloc[0]) and len(texts) > 1:
        years = texts.str.extract(r"^(\d{4})[-/](?:\d\d)?(\d\d)$").astype(float)
        if ((years[0] + 1) % 100 == years[1]).all():  # fiscal years such as 2000-01
            return Times(_parse(texts.str[:4], "%Y"))
    if re.fullmatch(r"\d{4}\.\d\d?", texts.iloc[0]) and texts.str.endswith((".02", ".09")).any():
        texts = texts.str.replace(r"\.1$", ".10", regex=True)  # October, as a number drops its 0
    for pattern, spec in DIGIT_FORMATS.items():
        if re.fullmatch(pattern, texts.iloc[0]) and texts.str.fullmatch(pattern).all():
            return Times(_parse(texts.str.removesuffix(".0"), spec), formats=(spec,))
    if not re.fullmatch(r"-?\d+(\.\d+)?", texts.iloc[0]):
        return None
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    low, high, unread = np.nanmin(numbers), np.nanmax(numbers), ~(np.abs(numbers) < 1e15)
    whole = not (numbers % 1 > 0).any()
    numbers = np.where(unread, low, numbers)
    if low >= 1000 and high < 2200 and not whole:  # R's 1949.083
        times = to_times(np.round((numbers - 1970) * 12).astype(np.int64).astype("M8[M]"))
    elif low >= 10_000 and high < 80_000 and re.search("dat|month|week", name.lower()):
        times = np.round((numbers - EXCEL_EPOCH) * (DAY / SECOND)).astype(np.int64) * SECOND
    elif low >= 1e8 and high < 1e13:  # Unix seconds or milliseconds
        times = (numbers * (SECOND if high < 1e10 else 1000)).astype(np.int64)
    else:
        steps = numbers if whole else np.round((numbers - low) / np.diff(np.unique(numbers)).min())
        return Times(np.where(unread, UNREAD, steps.astype(np.int64)), dated=False)
    return Times(np.where(unread, UNREAD, times))


def _choose(texts: pd.Series, line_of: Callable[[int], int], longest: Any) -> Times:
    """`longest` picks the texts of the longest series, whose calendar judges the readings."""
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
    if tried[0].formats != (format_of(first, READINGS[1]),) or (tried[0].values == UNREAD).any():
        tried += [_read_as(texts, reading) for reading in READINGS[1:]]
    complete = [times for times in tried if (times.values != UNREAD).all()]
    if not complete:
        return max(tried, key=lambda times: int((times.values == UNREAD).argmax()))
    if len(complete) == 1:
        return complete[0]
    scored = []
    for times in complete:
        distinct = np.unique(times.values[longest])
        scored.append((filled_share(distinct, infer(distinct)), times))
    best_share, best = max(scored, key=lambda pair: pair[0])
    rivals = [
        times
        for share, times in scored
        if share * CLEARLY_FULLER >= best_share and (times.values != best.values).any()
    ]
    if rivals and not (re.match(r"\d+\.\d+\.", first) and best is tried[0]):  # dots mean day first
        row = int((rivals[0].values != best.values).argmax())
        one, other = (
            f"{(*times.formats, 'a format')[0]} for {to_dates(times.values[row], 'D')}"
            for times in (best, rivals[0])
        )
        message = f"{texts.iloc[row]} fits two calendars. Set date_format to {one}, or to {other}"
        raise LineError(line_of(row), message)
    return best


def _to_universal(local: Positions, offsets: pd.Series) -> Positions:
    """Days stay local, with no shift at a clock change. Finer times need the even UTC scale."""
    if len(local) < 2 or np.median(np.diff(np.unique(local))) >= 0.9 * DAY:
        return local
    codes, distinct = pd.factorize(offsets.str.replace(r"[^-+\d]", "", regex=True))
    minutes = [int(o[:3]) * 60 + int(o[0] + o[3:]) if o else 0 for o in distinct]
    return np.asarray(local - np.array(minutes)[codes] * MINUTE)


def read_times(column: pd.Series, date_format: str | None, longest: Any) -> Times:
    """`longest` marks the rows of the longest series. Only distinct texts are parsed."""
    codes, distinct = encode(column)
    texts, offsets = distinct, None

    def line_of(text: int) -> int:
        return int(column.index[(codes == text).argmax()])

    if re.search(rf":\d\d(\.\d+)?{OFFSET}", texts.iloc[0]):
        offsets = texts.str.replace(
            rf"^.*?:\d\d(?::\d\d)?(?:\.\d+)?({OFFSET}|$)", r"\1", regex=True
        )
        texts = texts.str.replace(OFFSET, "", regex=True)
    if date_format:
        spec = date_format.removesuffix("%z").rstrip()
        times = Times(_parse(texts, spec), formats=(date_format,))
        if (times.values == UNREAD).any():
            padded = texts.map(tidy).str.replace(r"\b(\d)\b", r"0\1", regex=True)
            times = Times(_parse(padded.str.removesuffix(".0"), spec), formats=(date_format,))
    else:
        times = _read_digits(texts, str(column.name)) or _choose(texts, line_of, codes[longest])
    if (unread := times.values == UNREAD).any():
        row = int(unread.argmax())
        like = f" like the others ({times.formats[0]})" if times.formats else ""
        problem = f"{distinct[row]} is not a date{like}" if distinct[row] else "the date is empty"
        raise LineError(line_of(row), f"{problem}. Correct it, or set date_format or time")
    yearless = date_format and not re.search("%[YyGs]", date_format)
    if yearless and len(np.unique(np.sign(np.diff(times.values)))) > 1:
        raise InputError("dates without a year must be in order within one year; add the year")
    values = times.values if offsets is None else _to_universal(times.values, offsets)
    return Times(values if len(values) == len(codes) else values[codes], times.dated, times.formats)
