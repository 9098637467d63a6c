"""The spelling of one date: tidying it, and the strptime formats that it could have."""

import datetime
import re

_MONTHS = {
    "Jan": "january januar jän janvier janv enero ene gennaio gen janeiro januari",
    "Feb": "february februar février févr fév febrero febbraio fevereiro fev februari",
    "Mar": "march märz mär mrz mars marzo março maart mrt",
    "Apr": "april avril avr abril abr aprile",
    "May": "mai mayo maggio mag maio mei",
    "Jun": "june juni juin junio giugno giu junho",
    "Jul": "july juli juillet juil julio luglio lug julho",
    "Aug": "august août agosto ago augustus",
    "Sep": "september sept septembre septiembre settembre set setembro",
    "Oct": "october oktober okt octobre octubre ottobre ott outubro out",
    "Nov": "november novembre noviembre novembro",
    "Dec": "december dezember dez décembre déc diciembre dic dicembre dezembro",
}
MONTHS = {word: name for name, words in _MONTHS.items() for word in [name.lower(), *words.split()]}
OFFSET = r"(?:Z| ?UTC| ?GMT| ?[+-]\d\d(?::?\d\d)?)$"
# After a time of day: [Europe/Berlin] or Europe/Berlin, which is captured, or the likes of CEST.
ZONE = r"(?: ?\[?([A-Z][a-z]+/[A-Za-z_/-]+)\]?| (?:[A-Z]{1,3}[DSE]T|MES?Z|MSK|HKT|SGT))$"
# 2019-W07, 2019-W07-1 or KW 7/2019. A day of the week may follow only if it is the first.
YEAR_WEEK = r"(?i)(\d{4})[-/ ]?(?:w|wk|kw|cw|week)[ .]?(\d\d?)(?:-1)?"
WEEK_YEAR = r"(?i)(?:w|wk|kw|cw|week)[ .]?(\d\d?)[-/, ]+(\d{4})"
_CLOCK = re.compile(r"([ T,]+)\d{1,2}:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?$")
_DATE = re.compile(r"(\d+|[A-Z][a-z]{2})([-/., ']*)")
# The end of a span such as "01.05.2023 00:00 - 01.05.2023 01:00", which is dated by its start.
SPAN_END = (
    "( (-|\N{EN DASH}|to|bis) .*[0-9].*|/[0-9]{4}-[0-9]{2}-[0-9]{2}.*"
    "|[-\N{EN DASH}][0-9]{1,2}[./][0-9]{1,2}[./][0-9]{2,4})$"
)
FOOTNOTE = "[*#†‡]+$"
READINGS = ("dmy", "mdy", "ymd")


def _week(match: re.Match[str]) -> str:
    try:
        return datetime.date.fromisocalendar(int(match[1]), int(match[2]), 1).isoformat()
    except ValueError:  # week 53 in a year whose ISO weeks end at 52: still a date of some kind
        return f"{match[1]}-12-31" if match[2] in ("53", "0", "00") else match[0]


def year_first(text: str) -> str:
    week = re.fullmatch(WEEK_YEAR, text)
    return f"{week[2]}-W{week[1]}" if week else text


def _quarter(year: str, quarter: str) -> str:
    return f"{year}-{3 * int(quarter) - 2:02}"


def tidy(text: str) -> str:
    """Return the same date with English month names, and quarters and weeks as their first day."""
    text = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", "", " ".join(text.split()))
    text = re.sub(r"(?i)(?<=\d)(st|nd|rd|th)\b| \[YR\d{4}\]|^'|(?<=\d)\.$|日$|月$", "", text)
    text = re.sub(r"[年月]", "-", re.sub(FOOTNOTE, "", text))
    text = re.sub(r"(?i)^(\d{4})[-/ :.]?[qk]([1-4])$", lambda m: _quarter(m[1], m[2]), text)
    text = re.sub(r"(?i)^q?([1-4])q?(?<=q.|.q)[-/ ]?(\d{4})$", lambda m: _quarter(m[2], m[1]), text)
    text = re.sub(r"(?i)^(\d{4})[- ]?m(\d\d?)$", r"\1-\2", text)
    if week := re.fullmatch(YEAR_WEEK, year_first(text)):
        text = _week(week)
    return re.sub(r"([^\W\d_]{3,})\.?", lambda m: MONTHS.get(m[1].lower(), m[0]), text)


def _roles(fields: list[str], reading: str) -> str | None:
    """Tell which of year, month and day each field is."""
    named = next((i for i, field in enumerate(fields) if not field.isdigit()), None)
    long = next((i for i, field in enumerate(fields) if len(field) == 4), None)
    if len(fields) == 2:
        return "ym" if long == 0 or named == 1 else "my" if long == 1 or named == 0 else "??"
    if len(fields) != 3:
        return None
    return "ymd" if long == 0 else "mdy" if named == 0 else "dmy" if named == 1 else reading


def format_of(text: str, reading: str) -> str | None:
    """Return the format of a tidy date without offset, if its fields are in the order `reading`."""
    clock = _CLOCK.search(text)
    date = text[: clock.start()] if clock else text
    parts = _DATE.findall(date)
    fields = [field for field, _ in parts]
    roles = _roles(fields, reading)
    if not roles or "".join(map("".join, parts)) != date or parts[-1][1]:
        return None
    spec = ""
    for (field, gap), role in zip(parts, roles, strict=True):
        if not field.isdigit():
            code = "%b" if role == "m" and field in _MONTHS else ""
        elif role == "y" and len(field) == 4:
            code = "%Y"
        else:
            code = f"%{role}" if len(field) <= 2 else ""
        if not code:
            return None
        spec += code + gap
    if clock:
        spec += clock[1] + ("%I:%M" if clock[4] else "%H:%M") + (":%S" if clock[2] else "")
        spec += (".%f" if clock[3] else "") + re.sub("[AaPp][Mm]", "%p", clock[4] or "")
    return spec


def span_start(text: str) -> str:
    """Leave a span whole if its start has no year of its own, as in "Jan 03 - Jan 09, 2022"."""
    start = re.sub(SPAN_END, "", text)
    return start if re.search(r"\d{4}|\d\D\d\d?\D\d", start) else text


def looks_like_date(text: str) -> bool:
    """Tell whether a text is a date that is not also a number, whether or not the day exists."""
    text = re.sub(FOOTNOTE, "", text)
    if len(text) > 80 or re.fullmatch(r"\d+([., ']\d+)?|\d+([, ']\d+)+([.,]\d+)?", text):
        return False
    text = span_start(text)
    text = re.sub(ZONE, "", text) if ":" in text else text
    return format_of(tidy(re.sub(rf"(?<=:\d\d)(\.\d+)?{OFFSET}", "", text)), "dmy") is not None
