"""Text coming in from files, and users' text going out as text."""

import re

from armabench.core.errors import InputError

# Short files fit dozens of encodings; any but these is named by the `encoding` key.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding."""
    from charset_normalizer import from_bytes

    choices = [encoding] if encoding else ENCODINGS
    matches = from_bytes(content, cp_isolation=choices, threshold=9, preemptive_behaviour=False)
    match = min(
        matches, key=lambda found: found.encoding == "cp1252", default=None
    )  # fits anything
    if match is None or "\0" in (text := str(match)):
        raise InputError("this is not text in a known encoding; set encoding, or save it as UTF-8")
    return text, encoding or match.encoding


def printable(text: object) -> str:
    """With control characters made visible, so that none can drive a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def slug(name: str) -> str:
    """A name that is safe as part of a path on any system."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60] or "run"
