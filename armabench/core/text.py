"""Text coming in from files, and users' text going out as text."""

import contextlib
import re

from armabench.core.errors import InputError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
UNNAMED_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")  # any other would be a guess


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text and its encoding: the one given, a byte-order mark's, UTF-8 or cp1252."""
    if encoding is None and not content.isascii() and content.strip(b"\xef\xbb\xbf\xfe\xff"):
        from bs4 import UnicodeDammit  # 40 ms to import, and it warns of a file with no text

        # This tries them in order. Statistical detectors take some short UTF-8 files for cp1252.
        found = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).original_encoding
        encoding = found if found in UNNAMED_ENCODINGS else None
    encoding = encoding or "utf-8"
    with contextlib.suppress(UnicodeError):
        if "\0" not in (text := content.decode(encoding)):
            return text.removeprefix("\ufeff"), encoding
    raise InputError(f"this is not text in {encoding}; set encoding, or save it as UTF-8")


def printable(text: object) -> str:
    """Make control characters visible, so that none can drive a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def slug(name: str) -> str:
    """Return a name that is safe as part of a path on any system."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60] or "run"
