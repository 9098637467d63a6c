"""Text coming in from files, and users' text going out as text."""

import contextlib
import re

from armabench.core.errors import InputError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Short files fit dozens of encodings; any but these is named by the `encoding` key.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding."""
    from charset_normalizer import from_bytes

    if encoding is None:
        found = from_bytes(content, cp_isolation=ENCODINGS, threshold=9, preemptive_behaviour=False)
        names = [match.encoding for match in found]
        encoding = min(names, key=ENCODINGS.index, default="utf_8").replace("_", "-")
    with contextlib.suppress(UnicodeError):
        if "\0" not in (text := content.decode(encoding)):
            return text.removeprefix("\ufeff"), encoding
    raise InputError(f"this is not text in {encoding}; set encoding, or save it as UTF-8")


def printable(text: object) -> str:
    """With control characters made visible, so that none can drive a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def slug(name: str) -> str:
    """A name that is safe as part of a path on any system."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60] or "run"
