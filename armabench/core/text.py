"""Text coming in from files, and users' text going out as text."""

import re

from armabench.core.errors import InputError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Whole lines, from the first with a byte that tells encodings apart.
_TELLING = re.compile(rb"(?m)^[^\n\x80-\xff]*+[\x80-\xff](?s:.{0,20000})[^\n]*\n?\0?")


def _detect(content: bytes) -> str:
    from charset_normalizer import from_bytes

    telling = None if content.isascii() else _TELLING.search(content)
    if telling is None:
        return "utf-8"
    matches = from_bytes(telling[0], preemptive_behaviour=False)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    # A few accented letters fit dozens of encodings equally well, and then the commonest wins.
    return next((name for name in ("utf_8", "cp1252", *fitting) if name in fitting), "utf_8")


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding."""
    encoding = encoding or _detect(content).replace("utf_", "utf-")
    try:
        if "\0" not in (text := content.decode(encoding)):
            return text.removeprefix("\ufeff"), encoding
    except UnicodeError:
        pass
    raise InputError(f"this is not text in {encoding}; set encoding, or save it as UTF-8")


def printable(text: object) -> str:
    """With control characters made visible, so that none can drive a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def slug(name: str) -> str:
    """A name that is safe as part of a path on any system."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60] or "run"
